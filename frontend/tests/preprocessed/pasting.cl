#define join(a, b) a ## b
#define xjoin(a, b) join(a, b)
#define three(a, b, c) [a ## b ## c]
#define width 4
#define hashes # ## #
#define str(v) #v
#define xstr(v) str(v)
join(float, width) xjoin(float, width) join(wid, th) join(<, <=) join(1, e) join(., 5f)
three(1, 2, 3) three(, 2, 3) three(1, , 3) three(1, 2, ) three(, , ) three(a b, c d, e f)
str(  a   +  "b\n"  'c' ) str() xstr(width) str(width) xstr(a hashes b) xstr(join(a,b)c) str(a/**/b
c)
// gives:
floatwidth float4 4 <<= 1e .5f
[123] [23] [13] [12] [] [a bc de f]
"a + \"b\\n\" 'c'" "" "4" "width" "a ## b" "abc" "a b c"
