#define self self + 1
#define ping pong
#define pong ping
#define twice(v) v v
#define call(f, v) f(v)
#define tail(v) v * next
#define next(v) tail(v)
#define open twice(
#define nothing
#define id(v) v
#define defer(m) m nothing
self; ping; pong;
twice(self); call(twice, call(twice, 1));
tail(2)(3); open 4); twice; twice nothing (5);
id(defer(twice)(6)); id(id)(7); id(
  8
);
// gives:
self + 1; ping; pong;
self + 1 self + 1; 1 1 1 1;
2 * 3 * next; 4 4; twice; twice (5);
6 6; id(7); 8;
