// A record that is updated field by field takes one load and one store.
// before: 4 load.global
// after: 1 :f32x4 = load.global.16
// after: 1 store.global
// spirv: 2 Aligned 16
typedef struct { float x, y, vx, vy; } particle;
kernel void k(global particle *all) {
    global particle *p = all + get_global_id(0);
    p->x *= 2, p->y *= 3, p->vx *= 4, p->vy *= 5;
}
