//! What a finished shader needs of the device: time, registers, and groups that run together. The runtime sizes
//! submissions and work-groups by these.

use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use cranelift_entity::SecondaryMap;
use spirv::Scope;
use tuff_abi::{Buffer, Field, Source};
use tuff_ir::analysis::Cfg;
use tuff_ir::{Block, Function, Input, Op, Space, Type, Value};

pub fn describe(ir: &mut ShaderIr) {
    let has_loop = ir.functions.iter().any(Function::has_loop);
    ir.shader.instructions = (!has_loop).then(|| ir.flat_size());
    ir.shader.may_wait = has_loop && ir.functions.iter().any(|func| watches_others(ir, func));
    ir.shader.live_words = ir.functions.iter().map(live_words).max().unwrap_or(0);
}

/// See [`tuff_abi::Shader::free_axes`]. The grouping also shows in the order of printed lines and of child kernels.
pub fn free_axes(unit: &Unit, ir: &ShaderIr) -> Option<u8> {
    let shader = &ir.shader;
    let requests = Source::Address(Buffer::Requests);
    let is_of_group = |leaf| {
        matches!(
            leaf,
            Op::Input(
                Input::LocalId | Input::LocalIndex | Input::GroupId | Input::GroupSize,
                _
            )
        )
    };
    let is_group_count = |field: &Field| matches!(field.source, Source::DispatchGroups(_));
    // Kernels often ask and ignore the answer. But global sizes, and a general range's ids, are made of these too.
    let may_use_answer = unit.setting.variant.general_range
        || ir.leaves().any(is_of_group)
        || shader.fields.iter().any(is_group_count);
    let needs_group = (unit.asks_about_group && may_use_answer)
        || unit.setting.kernel.required_group_size.is_some()
        || shader.local_bytes != 0
        || !shader.local_alignments.is_empty()
        || shader.sub_group_size.is_some()
        || shader.spilled_bytes != 0
        || shader.may_wait
        || !unit.printf.is_empty()
        || shader.fields.iter().any(|field| field.source == requests)
        || ir.ops().any(|op| op == Op::Barrier);
    let axes = ir.leaves().map(|leaf| match leaf {
        Op::Input(Input::GlobalId | Input::LocalId, axis) => axis as u8 + 1,
        _ => 0,
    });
    (!needs_group).then(|| axes.max().unwrap_or(0))
}

/// Whether the function can see what another work-group writes meanwhile.
fn watches_others(ir: &ShaderIr, func: &Function) -> bool {
    let is_global = |space| match space {
        Space::Array(number) => ir.arrays[number as usize].storage.scope() == Some(Scope::Device),
        _ => space == Space::Global,
    };
    let order = Cfg::order(func);
    let mut used = order.iter().flat_map(|&block| func.uses_in(block));
    let reads_afresh = used.any(|value| match func[value].op {
        Op::Atomic(_, space) => is_global(space),
        Op::Load(access) => access.volatile && is_global(access.space),
        _ => false,
    });
    reads_afresh || (func.insts_of(&order)).any(|value| func[value].op == Op::Fence)
}

/// The most words that are live at once, with the blocks laid out in a line and each value live from its definition
/// to its last use, as in Poletto and Sarkar, "Linear Scan Register Allocation" (1999).
fn live_words(func: &Function) -> u32 {
    let cfg = Cfg::new(func);
    let mut starts = SecondaryMap::<Block, usize>::new();
    let mut length = 0;
    for &block in &cfg.order {
        starts[block] = length;
        length += func[block].insts.len() + 2;
    }
    let end_of = |block: Block| starts[block] + func[block].insts.len() + 1;

    // The start and end of each loop, outer ones first.
    let loop_of = |&header: &Block| {
        let preds = cfg.preds[header].iter().map(|&(pred, _)| pred);
        let latches = preds.filter(|&pred| cfg.goes_back(pred, header));
        Some((starts[header], latches.map(end_of).max()?))
    };
    let mut loops = cfg.order.iter().filter_map(loop_of).peekable();
    let mut around = Vec::<(usize, usize)>::new();

    let mut spans = SecondaryMap::<Value, Option<(usize, usize)>>::new();
    for &block in &cfg.order {
        while around.last().is_some_and(|&(_, end)| end < starts[block]) {
            around.pop();
        }
        around.extend(loops.next_if(|&(start, _)| start == starts[block]));
        let data = &func[block];
        for &param in &data.params {
            spans[param] = Some((starts[block], starts[block]));
        }
        let note_use = |span: &mut Option<(usize, usize)>, at: usize| {
            // A leaf has no span: it is an immediate, or can be fetched again.
            let Some((defined, last)) = span else { return };
            // A value from outside a loop lives to the loop's end.
            let entered = around.get(around.partition_point(|&(start, _)| start <= *defined));
            *last = at.max(*last).max(entered.map_or(0, |&(_, end)| end));
        };
        for (at, &value) in (starts[block] + 1..).zip(&data.insts) {
            for &arg in &func[value].args {
                note_use(&mut spans[arg], at);
            }
            spans[value] = Some((at, at));
        }
        for value in data.terminator.uses() {
            note_use(&mut spans[value], end_of(block));
        }
    }

    let mut changes = vec![0i64; length];
    for (value, span) in spans.iter() {
        if let Some((defined, last)) = *span
            && !matches!(func[value].ty, Type::Void | Type::Bool)
        {
            let words = i64::from(func[value].ty.bytes().div_ceil(4));
            changes[defined] += words;
            changes[last] -= words;
        }
    }
    let live = changes.into_iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    live.max().unwrap_or(0) as u32
}
