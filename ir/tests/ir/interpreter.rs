//! The interpreter gives the right results, and stops at each claim that does not hold.

use tuff_ir::interpret::{self, Fault, Launch, buffer_address};
use tuff_ir::text::parse;
use tuff_ir::{Function, Input, Module};

/// Runs the module's last function in one group of `items`, on 128 bytes that hold their own offsets.
fn launch(module: &Module, arguments: &[u64], items: u32) -> Result<Vec<u8>, Fault> {
    let functions: Vec<&Function> = module.functions.values().collect();
    let mut launch = Launch::new(functions[functions.len() - 1], &module.globals);
    launch.functions = functions;
    launch.arguments = arguments.to_vec();
    launch.group_size = [items, 1, 1];
    launch.sub_group_size = 4;
    launch.inputs.insert((Input::Buffer, 0), buffer_address(0));
    Ok(interpret::run(&launch, vec![(0..128).collect()])?.remove(0))
}

/// What one work-item leaves in the buffer.
pub fn meaning(module: &Module, arguments: &[u64]) -> Vec<u8> {
    launch(module, arguments, 1).unwrap_or_else(|fault| panic!("{fault} in\n{module}"))
}

/// Runs `body` in 8 work-items. `id` is the work-item's number, and `own` the address of its byte of the buffer.
fn run(body: &str) -> Result<Vec<u8>, Fault> {
    let text = format!(
        "global g0 local 8 4
         function f0 test
         b0
           id:i64 = zext local_id.0:i32
           own:i64 = ptradd buffer.0:i64 id
           {body}
           return"
    );
    let module = parse(&text).unwrap();
    tuff_ir::verify(module.functions.last().unwrap().1).unwrap();
    launch(&module, &[], 8)
}

#[test]
fn work_items_exchange_values_at_a_barrier() {
    let bytes = run("mine:i64 = ptradd g0 id
        byte:i8 = trunc id
        store.local.1 mine byte
        barrier 2:i32 2:i32 272:i32
        mirrored:i64 = xor id 7:i64
        theirs:i64 = ptradd g0 mirrored
        got:i8 = load.local.1 theirs
        store.global.1 own got");
    assert_eq!(bytes.unwrap()[..8], [7, 6, 5, 4, 3, 2, 1, 0]);
}

#[test]
fn atomics_count_every_work_item() {
    let bytes = run("old:i32 = atomic.add.global buffer.0:i64 1:i32 0:i32 2:i32");
    assert_eq!(bytes.unwrap()[0], 16);
}

#[test]
fn a_scan_stays_in_its_sub_group() {
    let bytes = run(
        "sum:i32 = group.arithmetic 349:i32 1:i32 local_id.0:i32 0:i32
        byte:i8 = trunc sum
        store.global.1 own byte",
    );
    assert_eq!(bytes.unwrap()[..8], [0, 1, 3, 6, 4, 9, 15, 22]);
}

#[test]
fn vectors_compute_lane_by_lane() {
    let bytes = run("x:f16x2 = compose 0x3c00:f16 0x4000:f16
        y:f16x2 = fma x x x
        store.global.4 buffer.0:i64 y");
    // 2 and 6.
    assert_eq!(bytes.unwrap()[..4], [0x00, 0x40, 0x00, 0x46]);
}

#[test]
fn each_false_claim_is_a_fault() {
    for (body, message) in [
        ("x:i32 = load.global.4 own", "is not aligned"),
        ("x:i8 = load.local.1 own", "leaves its object"),
        (
            "far:i64 = ptradd own 121:i64\n x:i8 = load.global.1 far",
            "leaves its object",
        ),
        (
            "x:i8 = load.constant.1 own\n store.global.1 own x",
            "is written too",
        ),
        (
            "first:bool = eq id 0:i64\n branch first b1 b2\nb1\n barrier 2:i32 2:i32 0:i32\n jump b2\nb2",
            "only some work-items",
        ),
    ] {
        let fault = run(body).unwrap_err().to_string();
        assert!(fault.contains(message), "{body}: {fault}");
    }
}

#[test]
fn a_bit_that_is_wrongly_marked_as_zero_is_a_fault() {
    let text = "function f0 test\nb0 (x:i32)\n jump b1 (x)\nb1 (y:i32)\n return";
    let mut module = parse(text).unwrap();
    let func = module.functions.last_mut().unwrap().1;
    let next = func[Function::ENTRY].terminator.edges[0].to;
    let passed = func[next].params[0];
    func[passed].zeros |= 1;
    assert!(launch(&module, &[2], 1).is_ok());
    assert!(matches!(
        launch(&module, &[3], 1),
        Err(Fault::KnownBits { .. })
    ));
}
