//! The queries of `cl_khr_cooperative_matrix`. The numbers are those of Khronos's draft, which no header has yet.

use crate::ffi::prelude::*;
use crate::objects::device::Device;
use tuff_abi::{Extension, MatrixProduct};

const DEFAULT_SUB_GROUP_VARIANTS: cl_uint = 0x1078;
const SUB_GROUP_VARIANTS: cl_uint = 0x1079;

/// A `cl_device_cooperative_matrix_variant_khr`.
fn variant(product: &MatrixProduct) -> Answer {
    let sizes = [product.m, product.n, product.k].map(uint);
    let types = [product.a, product.b, product.c, product.result].map(|ty| uint(ty as cl_uint));
    list([list(sizes), list(types), flag(product.saturating)])
}

#[entry]
fn clGetDeviceCooperativeMatrixInfoKHR(
    device: Handle<Device>,
    name: cl_uint,
    input_bytes: usize,
    input: In<cl_uint>,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let target = device.get()?.0.target();
    ensure!(
        target.supports(Extension::KhrCooperativeMatrix),
        CL_INVALID_OPERATION,
        "the device has no cooperative matrices"
    );
    // Vulkan tells its products for the default size alone.
    let is_default_size = match name {
        DEFAULT_SUB_GROUP_VARIANTS => true,
        SUB_GROUP_VARIANTS => {
            ensure!(
                !input.is_null() && input_bytes == size_of::<cl_uint>(),
                CL_INVALID_VALUE,
                "input_value must be one cl_uint, the size of a sub-group"
            );
            let lanes = target.hardware.sub_groups.map(|groups| groups.size);
            input.optional() == lanes
        }
        _ => return Err(unknown(name)),
    };
    let products = target.hardware.matrix_products.iter();
    list(products.filter(|_| is_default_size).map(variant)).send(room, value, size_ret)
}
