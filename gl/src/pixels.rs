//! Copies one mip level between an image and the pixel buffer that is bound.
//!
//! Tuff's context must be current for each function here, and a texture must be bound.

use crate::format::Format;
use crate::object::{Level, Store};
use crate::opengl::*;

/// Runs `task` while a new framebuffer is bound to `target`, with a layer of the image attached.
unsafe fn attached(
    gl: &Gl,
    target: u32,
    store: Store,
    format: Format,
    [level, layer]: [i32; 2],
    task: &dyn Fn(),
) {
    let attachment = format.attachment();
    // SAFETY: the caller's promise.
    unsafe {
        let framebuffer = output(|name| gl.GenFramebuffers(1, name));
        gl.BindFramebuffer(target, framebuffer);
        match store {
            Store::Renderbuffer(name) => {
                gl.FramebufferRenderbuffer(target, attachment, RENDERBUFFER, name)
            }
            Store::Texture {
                name,
                target: TEXTURE_2D_ARRAY | TEXTURE_3D,
                ..
            } => gl.FramebufferTextureLayer(target, attachment, name, level, layer),
            Store::Texture {
                name, target: face, ..
            } => gl.FramebufferTexture2D(target, attachment, face, name, level),
            Store::Buffer { .. } => unreachable!("a buffer has no pixels"),
        }
        // Before OpenGL 4.1, a framebuffer is incomplete if it names a colour buffer that it lacks.
        match (attachment, target) {
            (COLOR_ATTACHMENT0, _) => {}
            (_, READ_FRAMEBUFFER) => gl.ReadBuffer(NONE),
            _ => gl.DrawBuffers(1, &NONE),
        }
        task();
        gl.DeleteFramebuffers(1, &framebuffer);
    }
}

/// Reads a level through a framebuffer, which is the only way for a renderbuffer, and OpenGL ES's usual one.
pub(crate) unsafe fn read_attached(gl: &Gl, store: Store, format: Format, level: &Level) {
    let [width, height, layers] = level.size;
    for layer in 0..layers {
        let offset = (level.offset + layer * width * height * format.texel_bytes()) as usize;
        // SAFETY: the caller's promise. OpenGL checks the range in the pixel buffer.
        unsafe {
            let read = || {
                gl.ReadPixels(
                    0,
                    0,
                    width as i32,
                    height as i32,
                    format.layout,
                    format.kind,
                    offset,
                )
            };
            attached(
                gl,
                READ_FRAMEBUFFER,
                store,
                format,
                [level.number, layer as i32],
                &read,
            );
        }
    }
}

pub(crate) unsafe fn write(gl: &Gl, store: Store, format: Format, level: &Level) {
    let [width, height, depth] = level.size.map(|side| side as i32);
    let Format { layout, kind, .. } = format;
    let number = level.number;
    let offset = level.offset as usize;
    // SAFETY: the caller's promise. OpenGL checks the range in the pixel buffer.
    unsafe {
        let Store::Texture { target, .. } = store else {
            // Pixels reach a renderbuffer only from another image.
            let name = output(|name| gl.GenTextures(1, name));
            gl.BindTexture(TEXTURE_2D, name);
            gl.TexImage2D(
                TEXTURE_2D,
                0,
                format.internal,
                width,
                height,
                0,
                layout,
                kind,
                offset,
            );
            let texture = Store::Texture {
                name,
                target: TEXTURE_2D,
                binding: TEXTURE_2D,
                base_level: 0,
            };
            let mask = if layout == DEPTH_COMPONENT {
                DEPTH_BUFFER_BIT
            } else {
                COLOR_BUFFER_BIT
            };
            let blit =
                || gl.BlitFramebuffer(0, 0, width, height, 0, 0, width, height, mask, NEAREST);
            let draw = || attached(gl, DRAW_FRAMEBUFFER, store, format, [0, 0], &blit);
            attached(gl, READ_FRAMEBUFFER, texture, format, [0, 0], &draw);
            return gl.DeleteTextures(1, &name);
        };
        match target {
            TEXTURE_1D => gl.TexSubImage1D(target, number, 0, width, layout, kind, offset),
            TEXTURE_1D_ARRAY => {
                gl.TexSubImage2D(target, number, 0, 0, width, depth, layout, kind, offset)
            }
            TEXTURE_2D_ARRAY | TEXTURE_3D => gl.TexSubImage3D(
                target, number, 0, 0, 0, width, height, depth, layout, kind, offset,
            ),
            _ => gl.TexSubImage2D(target, number, 0, 0, width, height, layout, kind, offset),
        }
    }
}
