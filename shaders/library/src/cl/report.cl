// What TUFF_CHECK=bounds prints for an access that it skips. `size` is -1 if the object is not known.

void __report_access(constant char *access, long offset, long size) {
    ulong x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (size < 0)
        printf("work-item (%lu, %lu, %lu), %s outside its objects\n", x, y, z, access);
    else
        printf("work-item (%lu, %lu, %lu), %s at offset %ld of an object of %ld\n", x, y, z, access, offset, size);
}
