;
typedef int number, *pointer, row[4];
typedef int number;
typedef float quad __attribute__((ext_vector_type(4)));
struct node;
struct node { global struct node *next; int (*rows)[4]; };
extern constant int later[];
constant int later[] = {1, 2, 3};
static constant char *constant words[] = {"one", "two" + 1, 0};
constant struct { char tag; constant int *at; } __attribute__((packed)) odd = {1, &later[2]};

int first(), second(int, int[static 2], row);
inline int first(void) { return 1; }
static __inline__ int unused(__const int and, int or, int xor) { return and + or + xor; }
int second(int a, int b[2], int *c) { int number = a; return number + b[1] + *c; }
__attribute__((overloadable)) float blend(float a) { return a; }
__attribute__((overloadable)) int blend(constant int *a) { return *a; }
__attribute__((noinline)) void keep(int a __attribute__((unused))) {}
int never_defined(void);

kernel __attribute__((reqd_work_group_size(8, 1, 1), vec_type_hint(float4))) void inner(global int *restrict out) {
    local int shared[8];
    constant float scale = 2;
    shared[0] = first() + blend(scale) + blend(later) + mix(1.0f, 2.0f, 0.5f);
    *out = shared[0] + words[*out][0] + *odd.at;
    if (0) never_defined();
}

__kernel_exec(8, int) void outer(global int *out, local quad *q) {
    __typeof__(*out) *same = out;
    row r = {0};
    keep(second(1, r, r) + (*q).x + sizeof __func__);
    inner(same);
}
