//! What DPC++ and chipStar write into SPIR-V, and OpenCL C cannot say.

use std::io::Write;
use std::process::{Command, Stdio};
use tuff_tests::tuff;

/// `%test` takes `%out`, and `%own` is the work-item's word of it.
const FRAME: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Int64
    OpCapability Int8
    HEAD
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %test "test" %ids
    %file = OpString "test.cpp"
    OpDecorate %ids BuiltIn GlobalInvocationId
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %long = OpTypeInt 64 0
    %long3 = OpTypeVector %long 3
    %to_ids = OpTypePointer Input %long3
    %to_int = OpTypePointer CrossWorkgroup %int
    %kernel = OpTypeFunction %void %to_int
    %ids = OpVariable %to_ids Input
    %0 = OpConstant %int 0
    %1 = OpConstant %int 1
    %4 = OpConstant %int 4
    %10 = OpConstant %int 10
    DECLARATIONS
    %test = OpFunction %void None %kernel
    %out = OpFunctionParameter %to_int
    %start = OpLabel
    %all = OpLoad %long3 %ids
    %id = OpCompositeExtract %long %all 0
    %own = OpPtrAccessChain %to_int %out %id
    %old = OpLoad %int %own
    BODY
    OpReturn
    OpFunctionEnd"#;

/// Gives what four work-items make of 5, 6, 7 and 8.
fn run(head: &str, declarations: &str, body: &str) -> Vec<u32> {
    let text = FRAME
        .replace("HEAD", head)
        .replace("DECLARATIONS", declarations)
        .replace("BODY", body);
    let mut assembler = Command::new("spirv-as")
        .args(["--target-env", "spv1.4", "-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("spirv-as");
    assembler
        .stdin
        .take()
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
    let module = assembler.wait_with_output().unwrap().stdout;
    let gpu = tuff();
    let program = gpu
        .build_il(&module, "")
        .unwrap_or_else(|error| panic!("{error}"));
    let out = gpu.buffer(&[5u32, 6, 7, 8]).unwrap();
    gpu.launch(&program.kernel("test").unwrap(), &[&out], &[4], &[])
        .unwrap();
    gpu.read(&out).unwrap()
}

/// A table of four methods, as C++ has for a class. Two of them call on through the table, each to the other.
#[test]
fn calls_through_function_pointers() {
    let head = r#"OpCapability FunctionPointersINTEL
        OpExtension "SPV_INTEL_function_pointers""#;
    // Each method takes a number, and the rest of a list of methods to call, two bits to each.
    let method = |name: &str, work: &str| {
        format!(
            "%{name} = OpFunction %int None %method
            %{name}_x = OpFunctionParameter %int
            %{name}_list = OpFunctionParameter %int
            %{name}_start = OpLabel
            {}
            OpReturnValue %{name}_y
            OpFunctionEnd\n",
            work.replace('$', &format!("%{name}_"))
        )
    };
    let call_next = "$index = OpUMod %int $list %4
        $rest = OpUDiv %int $list %4
        $place = OpAccessChain %to_entry %table $index
        $pointer = OpLoad %to_method $place
        $inner = OpFunctionPointerCallINTEL %int $pointer $x $rest\n";
    let declarations = [
        "%method = OpTypeFunction %int %int %int
        %to_method = OpTypePointer CodeSectionINTEL %method
        %methods = OpTypeArray %to_method %4
        %to_methods = OpTypePointer UniformConstant %methods
        %to_entry = OpTypePointer UniformConstant %to_method
        %first = OpConstantFunctionPointerINTEL %to_method %same
        %second = OpConstantFunctionPointerINTEL %to_method %square
        %third = OpConstantFunctionPointerINTEL %to_method %plus_one
        %fourth = OpConstantFunctionPointerINTEL %to_method %times_ten
        %entries = OpConstantComposite %methods %first %second %third %fourth
        %table = OpVariable %to_methods UniformConstant %entries
        %lists = OpConstant %int 0x0b1e0301\n"
            .to_owned(),
        method("same", "$y = OpCopyObject %int $x"),
        method("square", "$y = OpIMul %int $x $x"),
        method(
            "plus_one",
            &format!("{call_next} $y = OpIAdd %int $inner %1"),
        ),
        method(
            "times_ten",
            &format!("{call_next} $y = OpIMul %int $inner %10"),
        ),
    ];
    let body = format!(
        "%narrow = OpUConvert %int %id
        %nibbles = OpIAdd %int %narrow %narrow
        %shift = OpIMul %int %nibbles %4
        %shifted = OpShiftRightLogical %int %lists %shift
        %list = OpCopyObject %int %shifted
        %x = OpCopyObject %int %old
        {}
        OpStore %own %inner",
        call_next.replace('$', "%")
    );
    assert_eq!(run(head, &declarations.concat(), &body), [25, 60, 491, 90]);
}

#[test]
fn hints_and_debug_information_change_nothing() {
    let head = r#"OpCapability MemoryAccessAliasingINTEL
        OpCapability UnstructuredLoopControlsINTEL
        OpCapability USMStorageClassesINTEL
        OpExtension "SPV_INTEL_memory_access_aliasing"
        OpExtension "SPV_INTEL_unstructured_loop_controls"
        OpExtension "SPV_INTEL_usm_storage_classes"
        %debug = OpExtInstImport "OpenCL.DebugInfo.100""#;
    let declarations = "%bool = OpTypeBool
        %to_device = OpTypePointer DeviceOnlyINTEL %int
        %domain = OpAliasDomainDeclINTEL
        %scope = OpAliasScopeDeclINTEL %domain
        %scopes = OpAliasScopeListDeclINTEL %scope
        %source = OpExtInst %void %debug DebugSource %file";
    let body = "%near = OpCrossWorkgroupCastToPtrINTEL %to_device %own
        OpBranch %loop
        %after_branch = OpExtInst %void %debug DebugNoScope
        %loop = OpLabel
        %before_phi = OpExtInst %void %debug DebugNoScope
        %count = OpPhi %int %old %start %next %loop
        %next = OpIAdd %int %count %4
        %again = OpULessThan %bool %next %10
        OpLoopControlINTEL 2
        OpBranchConditional %again %loop %end
        %end = OpLabel
        OpStore %near %next Aligned|AliasScopeINTELMask 4 %scopes
        OpCopyMemorySized %own %near %4 Aligned|NoAliasINTELMask 4 %scopes Aligned 4";
    assert_eq!(run(head, declarations, body), [13, 10, 11, 12]);
}
