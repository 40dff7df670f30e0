//! Reads a texture with a compute shader. OpenGL ES has no other way for depths, and promises none for many colour
//! formats.
//!
//! Tuff's context must be current for each function here, and the texture must be bound.

use crate::format::Format;
use crate::object::Level;
use crate::opengl::*;

const GROUP_SIZE: u64 = 64;
const MAX_GROUPS: u64 = 4096;

/// Each invocation fills whole words, with as many channels as fit.
const SHADER: &str = "
layout(local_size_x = GROUP_SIZE) in;
uniform highp SAMPLER image;
layout(std430, binding = 0) writeonly buffer Words { uint words[]; };
layout(location = 0) uniform ivec4 size; // w is the level, from the base level on
layout(location = 1) uniform ivec4 span; // The first word, their number, channels in a texel, bits in a channel

uint channel(int index) {
    int texel = min(index / span.z, size.x * size.y * size.z - 1);
    ivec3 at = ivec3(texel % size.x, texel / size.x % size.y, texel / size.x / size.y);
    return ENCODE(texelFetch(image, at.AXES, size.w)[index % span.z]);
}

void main() {
    int count = 32 / span.w;
    for (int i = int(gl_GlobalInvocationID.x); i < span.y; i += int(gl_NumWorkGroups.x) * GROUP_SIZE) {
        uint word = 0u;
        for (int k = 0; k < count; k++)
            word |= (channel(i * count + k) & 0xffffffffu >> 32 - span.w) << k * span.w;
        words[span.x + i] = word;
    }
}\0";

/// The program that reads such a texture, if one can.
pub(crate) unsafe fn program(gl: &Gl, target: u32, format: Format) -> Option<u32> {
    let (dimensions, axes) = match target {
        TEXTURE_2D => ("2D", "xy"),
        TEXTURE_2D_ARRAY => ("2DArray", "xyz"),
        TEXTURE_3D => ("3D", "xyz"),
        _ => return None,
    };
    // A shader sees the channels through the texture's swizzle. `RED` is followed by green, blue and alpha.
    let swizzle = |channel| {
        // SAFETY: the caller's promise.
        output(|value| unsafe { gl.GetTexParameteriv(target, TEXTURE_SWIZZLE_R + channel, value) })
    };
    let is_swizzled = (0..format.channels).any(|channel| swizzle(channel) as u32 != RED + channel);
    if is_swizzled || format.layout == BGRA || format.order == opencl_sys::CL_sRGBA {
        return None;
    }
    let (prefix, encode) = match (format.class, format.channel_bytes) {
        (INT, _) => ("i", "uint(v)"),
        (UNSIGNED_INT, _) => ("u", "(v)"),
        (UNSIGNED_NORMALIZED, 1) => ("", "packUnorm4x8(vec4(v))"),
        (UNSIGNED_NORMALIZED, _) => ("", "packUnorm2x16(vec2(v))"),
        (SIGNED_NORMALIZED, 1) => ("", "packSnorm4x8(vec4(v))"),
        (SIGNED_NORMALIZED, _) => ("", "packSnorm2x16(vec2(v))"),
        (_, 2) => ("", "packHalf2x16(vec2(v))"),
        _ => ("", "floatBitsToUint(v)"),
    };
    let source = format!(
        "#version 310 es\n#define GROUP_SIZE {GROUP_SIZE}\n#define SAMPLER {prefix}sampler{dimensions}\n\
         #define AXES {axes}\n#define ENCODE(v) {encode}{SHADER}"
    );
    // SAFETY: the caller's promise, and the source ends in NUL.
    Some(unsafe { gl.CreateShaderProgramv(COMPUTE_SHADER, 1, &source.as_ptr()) })
}

/// Reads a level into `buffer`, whose size is whole words.
pub(crate) unsafe fn read(
    gl: &Gl,
    program: u32,
    buffer: u32,
    format: Format,
    level: &Level,
    base_level: i32,
) {
    let [width, height, depth] = level.size.map(|side| side as i32);
    let words = (level.size.iter().product::<u64>() * format.texel_bytes()).div_ceil(4);
    let filter = if level.number == base_level {
        NEAREST
    } else {
        NEAREST_MIPMAP_NEAREST
    };
    // SAFETY: the caller's promise. The level's words are inside the buffer.
    unsafe {
        // The texture's own filters and comparison could make it incomplete.
        let sampler = output(|name| gl.GenSamplers(1, name));
        gl.SamplerParameteri(sampler, TEXTURE_MIN_FILTER, filter);
        gl.SamplerParameteri(sampler, TEXTURE_MAG_FILTER, NEAREST);
        gl.BindSampler(0, sampler);
        gl.BindBufferBase(SHADER_STORAGE_BUFFER, 0, buffer);
        gl.UseProgram(program);
        gl.Uniform4i(0, width, height, depth, level.number - base_level);
        let bits = 8 * format.channel_bytes as i32;
        gl.Uniform4i(
            1,
            (level.offset / 4) as i32,
            words as i32,
            format.channels as i32,
            bits,
        );
        gl.DispatchCompute(words.div_ceil(GROUP_SIZE).min(MAX_GROUPS) as u32, 1, 1);
        gl.MemoryBarrier(ALL_BARRIER_BITS);
        gl.UseProgram(0);
        gl.BindBufferBase(SHADER_STORAGE_BUFFER, 0, 0);
        gl.DeleteSamplers(1, &sampler);
    }
}
