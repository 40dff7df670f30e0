// What TUFF_CHECK=bounds prints for a bad access. `size` is -1 if the object is not known, and -2 if
// `offset` is an alignment that the address lacks.
// A report's first argument names its site, which is reported only once. `%.0s` prints none of it.

void __report_access(constant char *access, long offset, long size) {
    ulong x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (size == -2)
        printf("%.0swork-item (%lu, %lu, %lu), %s at an address that is not a multiple of %ld\n",
               access, x, y, z, access, offset);
    else if (size < 0)
        printf("%.0swork-item (%lu, %lu, %lu), %s outside its objects\n", access, x, y, z, access);
    else
        printf("%.0swork-item (%lu, %lu, %lu), %s at offset %ld of an object of %ld\n",
               access, x, y, z, access, offset, size);
}
