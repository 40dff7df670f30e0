//! Puts each cooperative matrix in the place of its [handle](Matrix::Handle).
//!
//! Handles have gone through inlining and into registers like any word. A matrix has no bytes, so those that are still
//! in variables must leave them: an array that is indexed at run time becomes a choice among its elements.

use crate::error::{Result, fail};
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::passes::dead_code::remove_dead_code;
use tuff_ir::passes::lower_to_ssa;
use tuff_ir::{
    Access, Builder, Extent, Function, Matrix, Op, Rewrite, Space, Type, Value, rewrite, verify,
};

const HANDLE_BYTES: u32 = 4;
/// The most matrices among which one access may choose.
const MOST_CHOICES: usize = 256;

/// The matrix type of each handle, and of each variable that holds some.
type Types = FxHashMap<Value, Type>;

pub fn run(_: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    for func in &mut ir.functions {
        let types = infer(func);
        split_arrays(func, &types)?;
        lower_to_ssa::run(func);
        remove_dead_code(func);
        let types = infer(func);
        replace_handles(func, &types);
        // A handle that was anything but passed on has left an instruction with the wrong types.
        if verify(func).is_err() {
            fail!(
                Unsupported,
                "a cooperative matrix whose bytes are used, or that shares a variable with another type"
            );
        }
    }
    let is_matrix_op = |op: Op| matches!(op, Op::Matrix(_)) || op.moves_matrix();
    let has_matrices = ir.ops().any(is_matrix_op);
    ir.has_matrices = has_matrices;
    Ok(())
}

/// Spreads types from where handles are made and used, along all that passes them on.
fn infer(func: &Function) -> Types {
    let order = Cfg::order(func);
    let origins = Origins::new(func, &order);
    let mut links = FxHashMap::<Value, Vec<Value>>::default();
    let mut link = |a: Value, b: Value| {
        links.entry(a).or_default().push(b);
        links.entry(b).or_default().push(a);
    };
    let mut work = Vec::new();
    for &block in &order {
        for &value in &func[block].insts {
            let inst = &func[value];
            match (inst.op, &inst.args[..]) {
                (Op::Matrix(Matrix::Handle), &[matrix]) => work.push((value, func[matrix].ty)),
                (Op::Matrix(Matrix::Of), &[handle]) => work.push((handle, inst.ty)),
                (Op::Select, &[_, yes, no]) => {
                    link(value, yes);
                    link(value, no);
                }
                (Op::Load(access) | Op::Store(access), args) if access.space == Space::Private => {
                    let moved = args.get(1).copied().unwrap_or(value);
                    for &root in &origins.of(args[0]).roots {
                        link(root, moved);
                    }
                }
                _ => {}
            }
        }
        for edge in &func[block].terminator.edges {
            for (&param, &arg) in func[edge.to].params.iter().zip(&edge.args) {
                link(param, arg);
            }
        }
    }
    let mut types = Types::default();
    while let Some((value, ty)) = work.pop() {
        // These two are shared with ordinary words, and stand for the zeros of any matrix.
        let is_shared = matches!(func[value].op, Op::Const(_) | Op::Undef);
        if !is_shared && types.insert(value, ty).is_none() {
            let linked = links.get(&value).into_iter().flatten();
            work.extend(linked.map(|&other| (other, ty)));
        }
    }
    types
}

/// Gives each element of a variable of handles a variable of its own. The old one keeps only its address, by which an
/// access tells the element that it means.
fn split_arrays(func: &mut Function, types: &Types) -> Result<()> {
    let order = Cfg::order(func);
    let origins = Origins::new(func, &order);
    let mut elements = FxHashMap::<Value, Vec<Element>>::default();
    for origin in origins.rooted() {
        let first = origin.roots[0];
        if !types.contains_key(&first) {
            continue;
        }
        let mut all = Vec::new();
        for &variable in &origin.roots {
            let Op::Slot(slot) = func[variable].op else {
                continue;
            };
            for offset in (0..func.slots[slot].size).step_by(HANDLE_BYTES as usize) {
                if all.len() == MOST_CHOICES {
                    fail!(
                        Limit,
                        "an array of more than {MOST_CHOICES} cooperative matrices is indexed at run time"
                    );
                }
                let own = func.new_slot(Extent {
                    size: HANDLE_BYTES,
                    align: HANDLE_BYTES,
                });
                all.push(Element {
                    variable,
                    offset: offset.into(),
                    own,
                });
            }
        }
        elements.insert(first, all);
    }
    rewrite(func, |b, value| {
        let is_handle = b[value]
            .op
            .access()
            .is_some_and(|access| access.space == Space::Private)
            && b.accessed_type(value) == Type::I32;
        let root = is_handle
            .then(|| origins.of(b[value].args[0]).roots.first())
            .flatten();
        match root.and_then(|root| elements.get(root)) {
            Some(elements) => choose_element(b, value, elements),
            None => Rewrite::Keep,
        }
    });
    Ok(())
}

struct Element {
    variable: Value,
    offset: u64,
    /// The address of the variable that holds it now.
    own: Value,
}

fn choose_element(b: &mut Builder, value: Value, elements: &[Element]) -> Rewrite {
    let access = Access::new(Space::Private, HANDLE_BYTES);
    let address = b[value].args[0];
    let stored = b[value].args.get(1).copied();
    let (base, offset) = b.base_and_offset(address);
    let is_fixed = matches!(b[base].op, Op::Slot(_));
    let mut loaded = b.undef(Type::I32);
    for element in elements {
        let is_meant = if is_fixed {
            b.constant(
                Type::Bool,
                ((base, offset) == (element.variable, element.offset)).into(),
            )
        } else {
            let place = b.offset(element.variable, element.offset);
            b.binary(Op::Eq, address, place)
        };
        let old = b.load(Type::I32, access, element.own, 0);
        match stored {
            Some(stored) => {
                let new = b.select(is_meant, stored, old);
                b.store(access, element.own, 0, new);
            }
            None => loaded = b.select(is_meant, old, loaded),
        }
    }
    stored.map_or(Rewrite::Replace(loaded), |_| Rewrite::Remove)
}

fn replace_handles(func: &mut Function, types: &Types) {
    for (&value, &ty) in types {
        if func[value].op == Op::Param {
            func[value].ty = ty;
        }
    }
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        Rewrite::Replace(match (inst.op, types.get(&value)) {
            (Op::Matrix(Matrix::Handle), _) => inst.args[0],
            (Op::Matrix(Matrix::Of), _) => as_matrix(b, inst.args[0], inst.ty),
            // Vulkan does not promise to select between matrices.
            (Op::Select, Some(&ty)) => {
                let [yes, no] = [1, 2].map(|index| as_matrix(b, inst.args[index], ty));
                b.branch(inst.args[0], |_| smallvec![yes], |_| smallvec![no])[0]
            }
            _ => return Rewrite::Keep,
        })
    });
    for block in Cfg::order(func) {
        let mut edges = std::mem::take(&mut func[block].terminator.edges);
        for edge in &mut edges {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                let ty = func[func[edge.to].params[index]].ty;
                if ty.as_matrix().is_some() {
                    *arg = as_matrix(func, *arg, ty);
                }
            }
        }
        func[block].terminator.edges = edges;
    }
}

/// `value` is a matrix already, unless it is a handle that no instruction made.
fn as_matrix(func: &mut Function, value: Value, ty: Type) -> Value {
    match func[value].op {
        Op::Const(0) | Op::Undef => func.constant(ty, 0),
        _ => value,
    }
}
