constant int past[4] = {[2 ... 4] = 1}; // error: outside the array
constant int backwards[4] = {[3 ... 1] = 1}; // error: range is empty
typedef int odd __attribute__((vector_size(6))); // error: 2, 3, 4, 8 or 16
typedef float narrow __attribute__((mode(QI))); // error: does not suit
void test(int n, float x) {
    __auto_type nothing; // error: needs a plain name and an initializer
    __builtin_add_overflow(n, x, &n); // error: cannot take an argument of type 'float'
    __builtin_add_overflow(n, n); // error: too few arguments
    __sync_fetch_and_add(&n, 1); // error: no matching function (only Tuff)
}
