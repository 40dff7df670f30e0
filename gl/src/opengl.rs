//! The part of OpenGL and OpenGL ES that is used. Names are the specification's, without `gl` and `GL_`.

use crate::error::{Error, Result, require};
use crate::functions::Pointer;
use std::ffi::c_char;

// A parameter for pixels is an offset in the pixel buffer that is bound.
functions! {
    Gl, "gl":
    GetError() -> u32;
    GetString(name: u32) -> *const c_char;
    GetStringi(name: u32, index: u32) -> *const c_char;
    GetIntegerv(name: u32, value: &mut i32);
    GetUnsignedBytevEXT(name: u32, value: &mut [u8; 16]);
    GetUnsignedBytei_vEXT(name: u32, index: u32, value: &mut [u8; 16]);
    PixelStorei(name: u32, value: i32);
    ClampColor(target: u32, clamp: u32);
    Disable(capability: u32);
    Flush();
    Finish();
    IsSync(sync: usize) -> u8;
    ClientWaitSync(sync: usize, flags: u32, nanoseconds: u64) -> u32;

    GenBuffers(count: i32, name: &mut u32);
    DeleteBuffers(count: i32, name: &u32);
    IsBuffer(name: u32) -> u8;
    BindBuffer(target: u32, name: u32);
    BindBufferBase(target: u32, index: u32, name: u32);
    GetBufferParameteri64v(target: u32, name: u32, value: &mut i64);
    BufferData(target: u32, size: usize, data: *const u8, usage: u32);
    BufferSubData(target: u32, offset: usize, size: usize, data: *const u8);
    CopyBufferSubData(source: u32, target: u32, source_offset: usize, target_offset: usize, size: usize);
    MapBufferRange(target: u32, offset: usize, size: usize, access: u32) -> *const u8;
    UnmapBuffer(target: u32) -> u8;
    CreateMemoryObjectsEXT(count: i32, name: &mut u32);
    DeleteMemoryObjectsEXT(count: i32, name: &u32);
    MemoryObjectParameterivEXT(memory: u32, name: u32, value: &i32);
    ImportMemoryFdEXT(memory: u32, size: u64, kind: u32, fd: i32);
    BufferStorageMemEXT(target: u32, size: usize, memory: u32, offset: u64);

    GenTextures(count: i32, name: &mut u32);
    DeleteTextures(count: i32, name: &u32);
    IsTexture(name: u32) -> u8;
    BindTexture(target: u32, name: u32);
    GetTexParameteriv(target: u32, name: u32, value: &mut i32);
    GetTexLevelParameteriv(target: u32, level: i32, name: u32, value: &mut i32);
    GetTexImage(target: u32, level: i32, layout: u32, kind: u32, pixels: usize);
    TexImage2D(target: u32, level: i32, internal: u32, width: i32, height: i32, border: i32, layout: u32, kind: u32,
        pixels: usize);
    TexSubImage1D(target: u32, level: i32, x: i32, width: i32, layout: u32, kind: u32, pixels: usize);
    TexSubImage2D(target: u32, level: i32, x: i32, y: i32, width: i32, height: i32, layout: u32, kind: u32,
        pixels: usize);
    TexSubImage3D(target: u32, level: i32, x: i32, y: i32, z: i32, width: i32, height: i32, depth: i32, layout: u32,
        kind: u32, pixels: usize);

    GenRenderbuffers(count: i32, name: &mut u32);
    DeleteRenderbuffers(count: i32, name: &u32);
    IsRenderbuffer(name: u32) -> u8;
    BindRenderbuffer(target: u32, name: u32);
    GetRenderbufferParameteriv(target: u32, name: u32, value: &mut i32);
    EGLImageTargetRenderbufferStorageOES(target: u32, image: Pointer);
    GenFramebuffers(count: i32, name: &mut u32);
    DeleteFramebuffers(count: i32, name: &u32);
    BindFramebuffer(target: u32, name: u32);
    FramebufferRenderbuffer(target: u32, attachment: u32, kind: u32, name: u32);
    FramebufferTexture2D(target: u32, attachment: u32, kind: u32, name: u32, level: i32);
    FramebufferTextureLayer(target: u32, attachment: u32, name: u32, level: i32, layer: i32);
    GetFramebufferAttachmentParameteriv(target: u32, attachment: u32, name: u32, value: &mut i32);
    ReadBuffer(attachment: u32);
    DrawBuffers(count: i32, attachment: &u32);
    ReadPixels(x: i32, y: i32, width: i32, height: i32, layout: u32, kind: u32, pixels: usize);
    BlitFramebuffer(x0: i32, y0: i32, x1: i32, y1: i32, to_x0: i32, to_y0: i32, to_x1: i32, to_y1: i32, mask: u32,
        filter: u32);

    CreateShaderProgramv(stage: u32, count: i32, source: &*const u8) -> u32;
    DeleteProgram(name: u32);
    UseProgram(name: u32);
    Uniform4i(location: i32, x: i32, y: i32, z: i32, w: i32);
    GenSamplers(count: i32, name: &mut u32);
    DeleteSamplers(count: i32, name: &u32);
    BindSampler(unit: u32, name: u32);
    SamplerParameteri(sampler: u32, name: u32, value: u32);
    DispatchCompute(x: u32, y: u32, z: u32);
    MemoryBarrier(barriers: u32);
}

impl Gl {
    /// Fails if any call has since the last check.
    ///
    /// # Safety
    /// Tuff's context must be current.
    pub unsafe fn check(&self) -> Result<()> {
        // SAFETY: the caller's promise.
        let next = || unsafe { self.GetError() };
        let first = next();
        // A driver may keep a flag for each of the eight kinds of error. A lost context reports one for ever.
        let _ = (0..8).find(|_| next() == NO_ERROR);
        require(first == NO_ERROR, Error::Driver(first))
    }
}

/// What a call writes through its pointer, or 0 if it writes nothing.
pub(crate) fn output<T: Default>(call: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    call(&mut value);
    value
}

pub(crate) const NO_ERROR: u32 = 0;
pub(crate) const INVALID_OPERATION: u32 = 0x0502;
pub(crate) const VERSION: u32 = 0x1F02;
pub(crate) const EXTENSIONS: u32 = 0x1F03;
pub(crate) const NUM_EXTENSIONS: u32 = 0x821D;
pub(crate) const NUM_DEVICE_UUIDS_EXT: u32 = 0x9596;
pub(crate) const DEVICE_UUID_EXT: u32 = 0x9597;
pub(crate) const DRIVER_UUID_EXT: u32 = 0x9598;
pub(crate) const PACK_ALIGNMENT: u32 = 0x0D05;
pub(crate) const UNPACK_ALIGNMENT: u32 = 0x0CF5;
pub(crate) const CLAMP_READ_COLOR: u32 = 0x891C;
pub(crate) const DITHER: u32 = 0x0BD0;
pub(crate) const TIMEOUT_EXPIRED: u32 = 0x911B;
pub(crate) const WAIT_FAILED: u32 = 0x911D;

pub(crate) const COPY_READ_BUFFER: u32 = 0x8F36;
pub(crate) const COPY_WRITE_BUFFER: u32 = 0x8F37;
pub(crate) const PIXEL_PACK_BUFFER: u32 = 0x88EB;
pub(crate) const PIXEL_UNPACK_BUFFER: u32 = 0x88EC;
pub(crate) const SHADER_STORAGE_BUFFER: u32 = 0x90D2;
pub(crate) const BUFFER_SIZE: u32 = 0x8764;
pub(crate) const STREAM_READ: u32 = 0x88E1;
pub(crate) const MAP_READ_BIT: u32 = 0x0001;
pub(crate) const DEDICATED_MEMORY_OBJECT_EXT: u32 = 0x9581;
pub(crate) const HANDLE_TYPE_OPAQUE_FD_EXT: u32 = 0x9586;

pub(crate) const TEXTURE_1D: u32 = 0x0DE0;
pub(crate) const TEXTURE_1D_ARRAY: u32 = 0x8C18;
pub(crate) const TEXTURE_2D: u32 = 0x0DE1;
pub(crate) const TEXTURE_2D_ARRAY: u32 = 0x8C1A;
pub(crate) const TEXTURE_3D: u32 = 0x806F;
pub(crate) const TEXTURE_RECTANGLE: u32 = 0x84F5;
pub(crate) const TEXTURE_BUFFER: u32 = 0x8C2A;
pub(crate) const TEXTURE_CUBE_MAP: u32 = 0x8513;
pub(crate) const TEXTURE_CUBE_MAP_POSITIVE_X: u32 = 0x8515;
pub(crate) const TEXTURE_CUBE_MAP_NEGATIVE_Z: u32 = 0x851A;
pub(crate) const TEXTURE_WIDTH: u32 = 0x1000;
pub(crate) const TEXTURE_HEIGHT: u32 = 0x1001;
pub(crate) const TEXTURE_DEPTH: u32 = 0x8071;
pub(crate) const TEXTURE_BORDER: u32 = 0x1005;
pub(crate) const TEXTURE_INTERNAL_FORMAT: u32 = 0x1003;
pub(crate) const TEXTURE_RED_SIZE: u32 = 0x805C;
pub(crate) const TEXTURE_GREEN_SIZE: u32 = 0x805D;
pub(crate) const TEXTURE_BLUE_SIZE: u32 = 0x805E;
pub(crate) const TEXTURE_RED_TYPE: u32 = 0x8C10;
pub(crate) const TEXTURE_DEPTH_SIZE: u32 = 0x884A;
pub(crate) const TEXTURE_DEPTH_TYPE: u32 = 0x8C16;
pub(crate) const TEXTURE_BUFFER_DATA_STORE_BINDING: u32 = 0x8C2D;
pub(crate) const TEXTURE_BUFFER_OFFSET: u32 = 0x919D;
pub(crate) const TEXTURE_BASE_LEVEL: u32 = 0x813C;
pub(crate) const TEXTURE_MAX_LEVEL: u32 = 0x813D;
pub(crate) const TEXTURE_IMMUTABLE_LEVELS: u32 = 0x82DF;
pub(crate) const TEXTURE_MIN_FILTER: u32 = 0x2801;
pub(crate) const TEXTURE_MAG_FILTER: u32 = 0x2800;
pub(crate) const TEXTURE_SWIZZLE_R: u32 = 0x8E42;
pub(crate) const NEAREST: u32 = 0x2600;
pub(crate) const LINEAR: u32 = 0x2601;
pub(crate) const NEAREST_MIPMAP_NEAREST: u32 = 0x2700;

pub(crate) const RENDERBUFFER: u32 = 0x8D41;
pub(crate) const RENDERBUFFER_WIDTH: u32 = 0x8D42;
pub(crate) const RENDERBUFFER_HEIGHT: u32 = 0x8D43;
pub(crate) const RENDERBUFFER_SAMPLES: u32 = 0x8CAB;
pub(crate) const RENDERBUFFER_INTERNAL_FORMAT: u32 = 0x8D44;
pub(crate) const READ_FRAMEBUFFER: u32 = 0x8CA8;
pub(crate) const DRAW_FRAMEBUFFER: u32 = 0x8CA9;
pub(crate) const FRAMEBUFFER_ATTACHMENT_RED_SIZE: u32 = 0x8212;
pub(crate) const FRAMEBUFFER_ATTACHMENT_GREEN_SIZE: u32 = 0x8213;
pub(crate) const FRAMEBUFFER_ATTACHMENT_BLUE_SIZE: u32 = 0x8214;
pub(crate) const FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE: u32 = 0x8211;
pub(crate) const FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING: u32 = 0x8210;
pub(crate) const COLOR_ATTACHMENT0: u32 = 0x8CE0;
pub(crate) const DEPTH_ATTACHMENT: u32 = 0x8D00;
pub(crate) const COLOR_BUFFER_BIT: u32 = 0x00004000;
pub(crate) const DEPTH_BUFFER_BIT: u32 = 0x00000100;
pub(crate) const NONE: u32 = 0;
pub(crate) const COMPUTE_SHADER: u32 = 0x91B9;
pub(crate) const ALL_BARRIER_BITS: u32 = 0xFFFFFFFF;

pub(crate) const RED: u32 = 0x1903;
pub(crate) const RG: u32 = 0x8227;
pub(crate) const RGBA: u32 = 0x1908;
pub(crate) const BGRA: u32 = 0x80E1;
pub(crate) const SRGB: u32 = 0x8C40;
pub(crate) const SRGB_ALPHA: u32 = 0x8C42;
pub(crate) const RED_INTEGER: u32 = 0x8D94;
pub(crate) const RG_INTEGER: u32 = 0x8228;
pub(crate) const RGBA_INTEGER: u32 = 0x8D99;
pub(crate) const DEPTH_COMPONENT: u32 = 0x1902;
pub(crate) const DEPTH_STENCIL: u32 = 0x84F9;
pub(crate) const BYTE: u32 = 0x1400;
pub(crate) const UNSIGNED_BYTE: u32 = 0x1401;
pub(crate) const SHORT: u32 = 0x1402;
pub(crate) const UNSIGNED_SHORT: u32 = 0x1403;
pub(crate) const INT: u32 = 0x1404;
pub(crate) const UNSIGNED_INT: u32 = 0x1405;
pub(crate) const HALF_FLOAT: u32 = 0x140B;
pub(crate) const FLOAT: u32 = 0x1406;
pub(crate) const UNSIGNED_NORMALIZED: u32 = 0x8C17;
pub(crate) const SIGNED_NORMALIZED: u32 = 0x8F9C;

pub(crate) const R8: u32 = 0x8229;
pub(crate) const RG8: u32 = 0x822B;
pub(crate) const RGBA8: u32 = 0x8058;
pub(crate) const R8_SNORM: u32 = 0x8F94;
pub(crate) const RG8_SNORM: u32 = 0x8F95;
pub(crate) const RGBA8_SNORM: u32 = 0x8F97;
pub(crate) const R8I: u32 = 0x8231;
pub(crate) const RG8I: u32 = 0x8237;
pub(crate) const RGBA8I: u32 = 0x8D8E;
pub(crate) const R8UI: u32 = 0x8232;
pub(crate) const RG8UI: u32 = 0x8238;
pub(crate) const RGBA8UI: u32 = 0x8D7C;
pub(crate) const R16: u32 = 0x822A;
pub(crate) const RG16: u32 = 0x822C;
pub(crate) const RGBA16: u32 = 0x805B;
pub(crate) const R16_SNORM: u32 = 0x8F98;
pub(crate) const RG16_SNORM: u32 = 0x8F99;
pub(crate) const RGBA16_SNORM: u32 = 0x8F9B;
pub(crate) const R16I: u32 = 0x8233;
pub(crate) const RG16I: u32 = 0x8239;
pub(crate) const RGBA16I: u32 = 0x8D88;
pub(crate) const R16UI: u32 = 0x8234;
pub(crate) const RG16UI: u32 = 0x823A;
pub(crate) const RGBA16UI: u32 = 0x8D76;
pub(crate) const R16F: u32 = 0x822D;
pub(crate) const RG16F: u32 = 0x822F;
pub(crate) const RGBA16F: u32 = 0x881A;
pub(crate) const R32I: u32 = 0x8235;
pub(crate) const RG32I: u32 = 0x823B;
pub(crate) const RGBA32I: u32 = 0x8D82;
pub(crate) const R32UI: u32 = 0x8236;
pub(crate) const RG32UI: u32 = 0x823C;
pub(crate) const RGBA32UI: u32 = 0x8D70;
pub(crate) const R32F: u32 = 0x822E;
pub(crate) const RG32F: u32 = 0x8230;
pub(crate) const RGBA32F: u32 = 0x8814;
pub(crate) const SRGB8_ALPHA8: u32 = 0x8C43;
pub(crate) const BGRA8_EXT: u32 = 0x93A1;
pub(crate) const DEPTH_COMPONENT16: u32 = 0x81A5;
pub(crate) const DEPTH_COMPONENT32F: u32 = 0x8CAC;
pub(crate) const DEPTH24_STENCIL8: u32 = 0x88F0;
pub(crate) const DEPTH32F_STENCIL8: u32 = 0x8CAD;
