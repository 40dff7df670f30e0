#define all(...) [__VA_ARGS__] #__VA_ARGS__
#define named(first, rest...) first(rest)
#define log(format, ...) printf(format, ## __VA_ARGS__)
#define third(a, b, c, ...) c
#define count(...) third(__VA_ARGS__, 2, 1)
all() all(1, (2, 3),4) named(f) named(f, 1, 2) log("a") log("b", count(x), count(x, y))
// gives:
[] "" [1, (2, 3),4] "1, (2, 3),4" f() f(1, 2) printf("a") printf("b", 1, 2)
