//! OpenGL ES draws what kernels compute: a texture, and the vertices of a flag that shows it. It needs no window.
//! The picture has the texture on the left and the flag on the right. Usage: `opengl [OUTPUT.png]`.

#[macro_use]
mod egl;

use egl::Egl;
use std::ffi::{CStr, c_char, c_void};
use std::fs::File;
use std::io::BufWriter;
use std::process::ExitCode;
use tuff_client::sys::*;
use tuff_client::{Context, Platform, extension};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Pixel = [u8; 4];

const SIDE: usize = 512;
const VERTICES: usize = 400;

const GL_TRIANGLE_STRIP: u32 = 5;
const GL_TEXTURE_2D: u32 = 0x0DE1;
const GL_UNSIGNED_BYTE: u32 = 0x1401;
const GL_FLOAT: u32 = 0x1406;
const GL_RGBA: u32 = 0x1908;
const GL_RENDERER: u32 = 0x1F01;
const GL_NEAREST: u32 = 0x2600;
const GL_COLOR_BUFFER_BIT: u32 = 0x4000;
const GL_RGBA8: u32 = 0x8058;
const GL_ARRAY_BUFFER: u32 = 0x8892;
const GL_DYNAMIC_DRAW: u32 = 0x88E8;
const GL_FRAGMENT_SHADER: u32 = 0x8B30;
const GL_VERTEX_SHADER: u32 = 0x8B31;
const GL_READ_FRAMEBUFFER: u32 = 0x8CA8;
const GL_DRAW_FRAMEBUFFER: u32 = 0x8CA9;
const GL_COLOR_ATTACHMENT0: u32 = 0x8CE0;

const VERTEX_SHADER: &CStr = c"#version 300 es
layout(location = 0) in vec4 vertex;
out vec2 place;
void main() { gl_Position = vec4(vertex.xy, 0, 1); place = vertex.zw; }";
const FRAGMENT_SHADER: &CStr = c"#version 300 es
precision highp float;
uniform sampler2D picture;
in vec2 place;
out vec4 colour;
void main() { colour = vec4(texture(picture, place).rgb * (0.8 + 0.2 * cos(11.0 * place.x)), 1); }";

fn check(code: i32) -> Result<()> {
    if code == CL_SUCCESS {
        Ok(())
    } else {
        Err(format!("an OpenCL call returned {code}").into())
    }
}

/// A new texture, which stays bound.
fn texture(egl: &Egl, width: usize) -> u32 {
    let mut name = 0;
    // SAFETY: the context is current, and each call has the function's signature.
    unsafe {
        call!(egl, glGenTextures(1 => i32, &mut name => *mut u32));
        call!(egl, glBindTexture(GL_TEXTURE_2D => u32, name => u32));
        call!(egl, glTexStorage2D(GL_TEXTURE_2D => u32, 1 => i32, GL_RGBA8 => u32, width => i32, SIDE => i32));
    }
    name
}

/// A new buffer, from which the vertices will come.
fn vertex_buffer(egl: &Egl) -> u32 {
    let mut name = 0;
    // SAFETY: as in `texture`.
    unsafe {
        call!(egl, glGenBuffers(1 => i32, &mut name => *mut u32));
        call!(egl, glBindBuffer(GL_ARRAY_BUFFER => u32, name => u32));
        call!(egl, glBufferData(GL_ARRAY_BUFFER => u32, 16 * VERTICES => usize, 0 => usize, GL_DYNAMIC_DRAW => u32));
        call!(egl, glVertexAttribPointer(0 => u32, 4 => i32, GL_FLOAT => u32, 0 => u8, 0 => i32, 0 => usize));
        call!(egl, glEnableVertexAttribArray(0 => u32));
    }
    name
}

/// Has the kernels fill the texture and the buffer. Gives the same picture from an image that is not shared.
fn compute(egl: &Egl, texture: u32, buffer: u32) -> Result<Vec<Pixel>> {
    let platform = *Platform::installed()?
        .first()
        .ok_or("there is no OpenCL platform")?;
    let device = platform.first_device()?;
    println!("Computing on {}: {}", platform.name()?, device.name()?);
    let properties = [
        CL_GL_CONTEXT_KHR,
        egl.context as isize,
        CL_EGL_DISPLAY_KHR,
        egl.display as isize,
    ];
    // SAFETY: the OpenGL context outlives the OpenCL context.
    let gpu = unsafe { Context::with_properties(device, &properties) }?;
    let program = gpu.build(include_str!("flag.cl"), "")?;
    let paint = program.kernel("paint")?;
    let wave = program.kernel("wave")?;

    let mut code = 0;
    // SAFETY: each call has the function's signature, and live handles.
    unsafe {
        let image: cl_mem = extension!(device, clCreateFromGLTexture(
            gpu.raw() => cl_context, CL_MEM_WRITE_ONLY => u64, GL_TEXTURE_2D => u32, 0 => i32, texture => u32,
            &mut code => *mut i32,
        ))?;
        check(code)?;
        let vertices: cl_mem = extension!(device, clCreateFromGLBuffer(
            gpu.raw() => cl_context, CL_MEM_WRITE_ONLY => u64, buffer => u32, &mut code => *mut i32,
        ))?;
        check(code)?;
        let shared = [image, vertices];
        let hand_over = |name| {
            type Function =
                unsafe extern "C" fn(*mut c_void, u32, *const cl_mem, u32, usize, usize) -> i32;
            check(device.function::<Function>(name)?(
                gpu.queue(),
                2,
                shared.as_ptr(),
                0,
                0,
                0,
            ))
        };
        // With the OpenGL context current, these two calls keep both APIs in order: no glFinish, and no clFinish.
        hand_over("clEnqueueAcquireGLObjects")?;
        gpu.launch(
            &paint,
            &[&(image as usize).to_ne_bytes()],
            &[SIDE, SIDE],
            &[],
        )?;
        gpu.launch(
            &wave,
            &[&(vertices as usize).to_ne_bytes()],
            &[VERTICES],
            &[],
        )?;
        hand_over("clEnqueueReleaseGLObjects")?;
        for mem in shared {
            check(gpu
                .api()
                .clReleaseMemObject
                .ok_or("the loader is incomplete")?(mem))?;
        }
    }
    let plain = gpu.image([SIDE, SIDE], &vec![[0; 4]; SIDE * SIDE])?;
    gpu.launch(&paint, &[&plain], &[SIDE, SIDE], &[])?;
    Ok(gpu.read_image(&plain)?)
}

fn draw(egl: &Egl, picture: u32) -> Vec<Pixel> {
    let target = texture(egl, 2 * SIDE);
    let mut pixels = vec![[0; 4]; 2 * SIDE * SIDE];
    // SAFETY: as in `texture`, and `pixels` has room for the framebuffer.
    unsafe {
        let program = call!(egl, glCreateProgram() -> u32);
        for (stage, source) in [
            (GL_VERTEX_SHADER, VERTEX_SHADER),
            (GL_FRAGMENT_SHADER, FRAGMENT_SHADER),
        ] {
            let shader = call!(egl, glCreateShader(stage => u32) -> u32);
            call!(egl, glShaderSource(shader => u32, 1 => i32, &source.as_ptr() => *const *const c_char, 0 => usize));
            call!(egl, glCompileShader(shader => u32));
            call!(egl, glAttachShader(program => u32, shader => u32));
        }
        call!(egl, glLinkProgram(program => u32));
        call!(egl, glUseProgram(program => u32));

        let attach = |binding: u32, texture: u32| {
            let mut framebuffer = 0u32;
            call!(egl, glGenFramebuffers(1 => i32, &mut framebuffer => *mut u32));
            call!(egl, glBindFramebuffer(binding => u32, framebuffer => u32));
            call!(egl, glFramebufferTexture2D(
                binding => u32, GL_COLOR_ATTACHMENT0 => u32, GL_TEXTURE_2D => u32, texture => u32, 0 => i32,
            ));
        };
        attach(GL_DRAW_FRAMEBUFFER, target);
        call!(egl, glClearColor(1.0 => f32, 1.0 => f32, 1.0 => f32, 1.0 => f32));
        call!(egl, glClear(GL_COLOR_BUFFER_BIT => u32));
        attach(GL_READ_FRAMEBUFFER, picture);
        call!(egl, glBlitFramebuffer(
            0 => i32, 0 => i32, SIDE => i32, SIDE => i32, 0 => i32, 0 => i32, SIDE => i32, SIDE => i32,
            GL_COLOR_BUFFER_BIT => u32, GL_NEAREST => u32,
        ));
        call!(egl, glBindTexture(GL_TEXTURE_2D => u32, picture => u32));
        call!(egl, glViewport(SIDE => i32, 0 => i32, SIDE => i32, SIDE => i32));
        call!(egl, glDrawArrays(GL_TRIANGLE_STRIP => u32, 0 => i32, VERTICES => i32));
        attach(GL_READ_FRAMEBUFFER, target);
        call!(egl, glReadPixels(
            0 => i32, 0 => i32, 2 * SIDE => i32, SIDE => i32, GL_RGBA => u32, GL_UNSIGNED_BYTE => u32,
            pixels.as_mut_ptr() => *mut Pixel,
        ));
    }
    pixels
}

fn write_png(path: &str, pixels: &[Pixel]) -> Result<()> {
    let file = File::create(path).map_err(|error| format!("{path}: {error}"))?;
    let mut encoder = png::Encoder::new(BufWriter::new(file), 2 * SIDE as u32, SIDE as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}

fn run() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("opengl.png".into());
    let egl = Egl::new()?;
    // SAFETY: the context is current, and so has a name.
    let renderer =
        unsafe { CStr::from_ptr(call!(egl, glGetString(GL_RENDERER => u32) -> *const c_char)) };
    println!("Drawing on {}", renderer.to_string_lossy());
    let picture = texture(&egl, SIDE);
    let expected = compute(&egl, picture, vertex_buffer(&egl))?;
    let pixels = draw(&egl, picture);
    write_png(&path, &pixels)?;

    let half = |right: usize| pixels.chunks(SIDE).skip(right).step_by(2).flatten();
    if !half(0).eq(&expected) {
        return Err(format!("the left half of {path} is not the kernel's picture").into());
    }
    // The flag spans 1.7 by 1.4 of the viewport's 2 by 2, however it waves.
    let covered = half(1).filter(|&&pixel| pixel != [255; 4]).count() as f32 / (SIDE * SIDE) as f32;
    if (covered - 1.7 * 1.4 / 4.0).abs() > 0.005 {
        return Err(format!("the flag covers {covered} of the right half of {path}").into());
    }
    println!("OpenGL drew what the kernels computed. Wrote {path}");
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("opengl: {error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
