#define LAYOUT(type, size, alignment, member, offset) \
    _Static_assert(sizeof(type) == size && _Alignof(type) == alignment && __builtin_offsetof(type, member) == offset, #type)

struct plain { char a; int3 b; short c; };
struct __attribute__((packed)) packed { char a; int4 b; };
struct one_packed { char a; int b __attribute__((packed)); short c; };
struct raised { char a; char b __attribute__((aligned(32))); };
typedef struct { char a; } __attribute__((aligned(8))) eight;
typedef int loose __attribute__((aligned(1)));
struct lowered { char a; loose b; };
union either { char a[5]; short b; };
struct anonymous { char a; union { int b; struct { char c; long d; }; }; };
struct flexible { short a; long b[]; };
struct nested { char a; struct plain b[2][3]; };
#pragma pack(push, 2)
struct pragma { char a; long b; };
#pragma pack(pop)
struct after { char a; long b; };
_Pragma("pack(1)") struct operator { char a; float b; }; _Pragma("pack()")

LAYOUT(struct plain, 48, 16, c, 32);
LAYOUT(struct packed, 17, 1, b, 1);
LAYOUT(struct one_packed, 8, 2, c, 6);
LAYOUT(struct raised, 64, 32, b, 32);
LAYOUT(eight, 8, 8, a, 0);
LAYOUT(struct lowered, 5, 1, b, 1);
LAYOUT(union either, 6, 2, b, 0);
LAYOUT(struct anonymous, 24, 8, d, 16);
LAYOUT(struct flexible, 8, 8, b, 8);
LAYOUT(struct nested, 304, 16, b[1][2].c, 288);
LAYOUT(struct pragma, 10, 2, b, 2);
LAYOUT(struct after, 16, 8, b, 8);
LAYOUT(struct operator, 5, 1, b, 1);
_Static_assert((size_t)&((struct plain *)0)->b == 16, "the classic offsetof"); // (only Tuff)

struct empty {};
kernel void use(global struct flexible *f, global struct packed *p, struct nested n) {
    struct empty e = {}, other = e;
    f->b[3] = p[1].b.z + n.b[1][f->a].c + sizeof other;
}
