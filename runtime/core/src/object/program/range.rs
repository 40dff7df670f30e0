//! The index space of a launch, and its division into work-groups and dispatches.

use crate::error::Result;

/// Below this percentage of whole sub-groups, partial groups are better than divisors.
const GOOD_FILLING: u64 = 75;
/// With fewer groups than this, the partial ones are not worth their extra dispatches.
const MANY_GROUPS: u64 = 64;

/// Dimensions past `dims` have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub dims: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

/// What limits a work-group's size.
#[derive(Clone, Copy)]
pub(crate) struct GroupRules {
    pub required: Option<[u32; 3]>,
    pub uniform: bool,
    /// Vulkan's limit along each axis, which Tuff's own choices keep to. The limit for applications is that of x on every axis.
    pub max_sizes: [u32; 3],
    pub max_total: u32,
    pub subgroup: u32,
    /// The size and the side along x to aim for when the application names none.
    pub good_size: u32,
    pub good_row: u32,
}

impl GroupRules {
    /// Whether a group can have this shape in Vulkan too.
    pub fn vulkan_allows(self, size: [u32; 3]) -> bool {
        (0..3).all(|axis| size[axis] <= self.max_sizes[axis])
    }

    /// The required size, if there is one that the device allows as it is.
    pub fn possible_required(self) -> Option<[u32; 3]> {
        let size = self.required?;
        let range = Range {
            dims: 3,
            offset: [0; 3],
            global: size.map(u64::from),
            local: None,
        };
        range
            .group_size(self)
            .ok()
            .filter(|&size| self.vulkan_allows(size))
    }
}

impl Range {
    pub const ONE_ITEM: Self = Range {
        dims: 1,
        offset: [0; 3],
        global: [1; 3],
        local: Some([1; 3]),
    };

    /// How many work-items it has, or `u64::MAX` if more.
    pub(crate) fn items(&self) -> u64 {
        self.global.into_iter().fold(1, u64::saturating_mul)
    }

    /// Whether its local size, if it names one, divides it.
    pub fn is_uniform(&self) -> bool {
        self.local.is_none_or(|local| {
            (0..3).all(|axis| local[axis] == 0 || self.global[axis].is_multiple_of(local[axis]))
        })
    }

    pub(crate) fn group_size(&self, rules: GroupRules) -> Result<[u32; 3]> {
        let required = rules.required.map(|size| size.map(u64::from));
        let Some(local) = self.local.or(required) else {
            return Ok(self.choose_group_size(rules));
        };
        let shown = &local[..self.dims as usize];
        let global = &self.global[..self.dims as usize];
        if let Some(required) = required {
            ensure!(
                local == required,
                CL_INVALID_WORK_GROUP_SIZE,
                "local_work_size {shown:?} is not the required {required:?}"
            );
        }
        ensure!(
            !local.contains(&0),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size {shown:?} has a 0"
        );
        let max_side = rules.max_sizes[0];
        let max_total = rules.max_total;
        ensure!(
            local.iter().all(|&side| side <= max_side.into()),
            CL_INVALID_WORK_ITEM_SIZE,
            "local_work_size {shown:?} has a side longer than the device's {max_side}"
        );
        ensure!(
            local.iter().product::<u64>() <= max_total.into(),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size {shown:?} has more than the device's {max_total} work-items"
        );
        ensure!(
            !rules.uniform || (0..3).all(|axis| self.global[axis].is_multiple_of(local[axis])),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size {shown:?} does not divide global_work_size {global:?}, and the program needs uniform groups"
        );
        Ok(local.map(|size| size as u32))
    }

    /// The divisors of the global size that best fill whole sub-groups of a good-sized group. If they
    /// fill them badly and the groups need not be uniform, powers of two.
    fn choose_group_size(&self, rules: GroupRules) -> [u32; 3] {
        let most = u64::from(rules.good_size.min(rules.max_total));
        let good_row = u64::from(rules.good_row);
        let subgroup = u64::from(rules.subgroup);
        let limit = |axis: usize, room: u64| {
            room.min(rules.max_sizes[axis].into())
                .min(self.global[axis])
                .max(1)
        };
        let divisors = |axis: usize, room| {
            (1..=limit(axis, room))
                .rev()
                .filter(move |size| self.global[axis].is_multiple_of(*size))
        };
        let complete = |x: u64| {
            let y = divisors(1, most / x).next().unwrap_or(1);
            [x, y, divisors(2, most / (x * y)).next().unwrap_or(1)]
        };
        // In percent. A group of less than half the good size leaves the device short of work-items.
        let filling = |size: [u64; 3]| {
            let total: u64 = size.iter().product();
            100 * total / total.next_multiple_of(subgroup).max(most / 2)
        };
        let score = |size: &[u64; 3]| {
            (
                filling(*size),
                size.iter().product::<u64>(),
                size[0].min(good_row),
                size[1] * size[2],
            )
        };

        let usual = if self.global[1] * self.global[2] == 1 {
            most
        } else {
            good_row.min(most)
        };
        let best = Some(usual)
            .filter(|&x| x == limit(0, x) && self.global[0].is_multiple_of(x))
            .map(complete)
            .filter(|size| size.iter().product::<u64>() == most)
            .or_else(|| divisors(0, most).map(complete).max_by_key(score))
            .unwrap_or([1; 3]);

        let large = self.items() >= MANY_GROUPS * most;
        let size = if rules.uniform || !large || filling(best) >= GOOD_FILLING {
            best
        } else {
            let x = limit(0, usual);
            let y = limit(1, most / x);
            [x, y, limit(2, most / (x * y))]
        };
        size.map(|size| size as u32)
    }
}

/// A box of work-groups that all have one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Block {
    pub group_size: [u32; 3],
    pub first: [u64; 3],
    pub count: [u64; 3],
}

/// The whole groups, and the partial ones along each edge: at most eight blocks.
pub(crate) fn blocks(global: [u64; 3], group_size: [u32; 3]) -> impl Iterator<Item = Block> {
    (0..8).filter_map(move |edges| {
        let mut block = Block {
            group_size,
            first: [0; 3],
            count: [1; 3],
        };
        for axis in 0..3 {
            let size = u64::from(group_size[axis]);
            if edges >> axis & 1 == 0 {
                block.count[axis] = global[axis] / size;
            } else {
                block.first[axis] = global[axis] / size;
                block.group_size[axis] = (global[axis] % size) as u32;
            }
        }
        (!block.count.contains(&0) && !block.group_size.contains(&0)).then_some(block)
    })
}

impl Block {
    /// The first group and the group counts of each dispatch, none with more than `most`.
    pub fn dispatches(self, most: [u32; 3]) -> impl Iterator<Item = ([u64; 3], [u32; 3])> {
        let mut next = Some([0; 3]);
        std::iter::from_fn(move || {
            let start: [u64; 3] = next?;
            let left = |axis: usize| self.count[axis] - start[axis];
            next = (0..3)
                .find(|&axis| left(axis) > most[axis].into())
                .map(|axis| {
                    let mut next = start;
                    next[..axis].fill(0);
                    let step = u64::from(most[axis]);
                    next[axis] += step;
                    next
                });
            let first = std::array::from_fn(|axis| self.first[axis] + start[axis]);
            let count = std::array::from_fn(|axis| left(axis).min(most[axis].into()) as u32);
            Some((first, count))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RULES: GroupRules = GroupRules {
        required: None,
        uniform: true,
        max_sizes: [1024, 1024, 64],
        max_total: 1024,
        subgroup: 32,
        good_size: 256,
        good_row: 32,
    };

    fn chosen(global: [u64; 3], uniform: bool) -> [u32; 3] {
        Range {
            dims: 3,
            offset: [0; 3],
            global,
            local: None,
        }
        .group_size(GroupRules { uniform, ..RULES })
        .unwrap()
    }

    #[test]
    fn the_default_group_fills_sub_groups() {
        assert_eq!(chosen([1 << 20, 1, 1], true), [256, 1, 1]);
        assert_eq!(chosen([1_000_000, 1, 1], true), [160, 1, 1]);
        assert_eq!(chosen([1920, 1080, 1], true), [32, 8, 1]);
        assert_eq!(chosen([1, 4096, 1], true), [1, 256, 1]);
        assert_eq!(chosen([10, 1, 1], true), [10, 1, 1]);
    }

    #[test]
    fn a_prime_range_gets_partial_groups_where_they_are_allowed() {
        assert_eq!(chosen([1_000_003, 1, 1], true), [1, 1, 1]);
        assert_eq!(chosen([1_000_003, 1, 1], false), [256, 1, 1]);
    }

    #[test]
    fn dispatches_cover_every_work_item() {
        let mut items = 0;
        for block in blocks([37, 10, 5], [8, 5, 2]) {
            for (first, count) in block.dispatches([3, 1, 2]) {
                assert!(count[0] <= 3 && count[1] == 1 && first[0] + u64::from(count[0]) <= 5);
                items += count.iter().chain(&block.group_size).product::<u32>();
            }
        }
        assert_eq!(items, 37 * 10 * 5);
    }
}
