#include "check.h"

constant int numbers[] = {10, 20, 30};
constant struct entry { char key; constant char *name; constant int *at; } entries[] = {
    {1, "first", numbers}, {2, "second" + 1, &numbers[2]}, {3},
};
constant struct entry *constant last = entries + 2;

TEST {
    int one = V(int, 1);
    CHECK(entries[zero].name[4] == 't' && entries[one].name[0] == 'e' && entries[one].at[-1] == 20);
    CHECK(last[-one].key == 2 && !last[zero].name && entries[one].at - entries[zero].at == 2);
}
