result = sub_group_reduce_add(zero + 1);
