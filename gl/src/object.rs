//! What an application's buffer, texture, renderbuffer or EGL image is like.

use crate::context::Context;
use crate::error::{Error, Result, require};
use crate::format::{CL_DEPTH_STENCIL, Format};
use crate::functions::Pointer;
use crate::opengl::*;
use std::sync::Arc;
use tuff_abi::ImageShape;

/// Each mip level starts at a multiple of this in the packed bytes. It is the size of the largest texel.
const LEVEL_ALIGNMENT: u64 = 16;

/// How the application has named an object.
#[derive(Clone, Copy)]
pub enum Source {
    Buffer(u32),
    /// A negative `level` means all of them.
    Texture {
        name: u32,
        target: u32,
        level: i32,
    },
    Renderbuffer(u32),
    EglImage,
}

/// The object that holds the contents.
#[derive(Clone, Copy)]
pub(crate) enum Store {
    Buffer {
        name: u32,
        offset: u64,
    },
    /// `target` may be a face of a cube map, and `binding` is then the cube map's.
    Texture {
        name: u32,
        target: u32,
        binding: u32,
        base_level: i32,
    },
    Renderbuffer(u32),
}

/// One mip level of an image.
#[derive(Clone, Copy)]
pub struct Level {
    /// OpenGL's number for it.
    pub(crate) number: i32,
    /// Width, height, and depth or layers; 1 where the shape has none.
    pub size: [u64; 3],
    /// Where it starts in the packed bytes.
    pub offset: u64,
}

pub struct Object {
    pub source: Source,
    /// `None` for a buffer.
    pub image: Option<(ImageShape, Format)>,
    pub levels: Vec<Level>,
    /// The size of its contents, packed.
    pub bytes: u64,
    pub(crate) store: Store,
    pub(crate) context: Arc<Context>,
}

impl Object {
    /// `source` must not be an EGL image.
    pub fn new(context: &Arc<Context>, source: Source) -> Result<Self> {
        context.finish_caller();
        let mut object = Self::empty(context, source);
        // SAFETY: the context is current.
        context.run(|gl| unsafe {
            match source {
                Source::Buffer(name) => object.describe_buffer(gl, name),
                Source::Texture {
                    name,
                    target,
                    level,
                } => object.describe_texture(gl, name, target, level),
                Source::Renderbuffer(name) => object.describe_renderbuffer(gl, name),
                Source::EglImage => unreachable!("an EGL image has a constructor of its own"),
            }
        })?;
        Ok(object)
    }

    /// The image becomes a renderbuffer of Tuff's own, which keeps its contents alive.
    ///
    /// # Safety
    /// `image` must be the address of an `EGLImage` of the context's display, or one that the driver can tell is not.
    pub unsafe fn of_egl_image(context: &Arc<Context>, image: usize) -> Result<Self> {
        require(
            context.has_egl_images,
            Error::Unsupported("OpenGL ES on this display has no EGL images"),
        )?;
        context.finish_caller();
        let mut object = Self::empty(context, Source::EglImage);
        // SAFETY: the context is current, and the caller's promise.
        context.run(|gl| unsafe {
            let name = output(|name| gl.GenRenderbuffers(1, name));
            object.store = Store::Renderbuffer(name);
            gl.BindRenderbuffer(RENDERBUFFER, name);
            gl.EGLImageTargetRenderbufferStorageOES(RENDERBUFFER, image as Pointer);
            gl.BindRenderbuffer(RENDERBUFFER, 0);
            match gl.check() {
                // The image is valid, and cannot be rendered to.
                Err(Error::Driver(INVALID_OPERATION)) => Err(Error::Unreadable(0)),
                Err(_) => Err(Error::Object("image is not an EGLImage of the display")),
                Ok(()) => object.describe_renderbuffer(gl, name),
            }
        })?;
        Ok(object)
    }

    fn empty(context: &Arc<Context>, source: Source) -> Self {
        let store = Store::Renderbuffer(0);
        Object {
            source,
            image: None,
            levels: Vec::new(),
            bytes: 0,
            store,
            context: context.clone(),
        }
    }

    pub fn context(&self) -> &Arc<Context> {
        &self.context
    }

    fn add_level(&mut self, number: i32, size: [u64; 3], format: Format) {
        let offset = self.bytes.next_multiple_of(LEVEL_ALIGNMENT);
        self.levels.push(Level {
            number,
            size,
            offset,
        });
        self.bytes = offset + size.iter().product::<u64>() * format.texel_bytes();
    }

    // Tuff's context must be current for each of the following.

    unsafe fn describe_buffer(&mut self, gl: &Gl, name: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            require(
                gl.IsBuffer(name) != 0,
                Error::Object("bufobj is not a buffer object"),
            )?;
            gl.BindBuffer(COPY_READ_BUFFER, name);
            self.bytes =
                output(|size| gl.GetBufferParameteri64v(COPY_READ_BUFFER, BUFFER_SIZE, size))
                    as u64;
            gl.BindBuffer(COPY_READ_BUFFER, 0);
        }
        self.store = Store::Buffer { name, offset: 0 };
        require(self.bytes != 0, Error::Object("bufobj has no data store"))
    }

    unsafe fn describe_renderbuffer(&mut self, gl: &Gl, name: u32) -> Result<()> {
        // SAFETY: the caller's promise.
        let [width, height, samples, internal] = unsafe {
            require(
                gl.IsRenderbuffer(name) != 0,
                Error::Object("renderbuffer is not a renderbuffer object"),
            )?;
            gl.BindRenderbuffer(RENDERBUFFER, name);
            let values = [
                RENDERBUFFER_WIDTH,
                RENDERBUFFER_HEIGHT,
                RENDERBUFFER_SAMPLES,
                RENDERBUFFER_INTERNAL_FORMAT,
            ]
            .map(|query| {
                output(|value| gl.GetRenderbufferParameteriv(RENDERBUFFER, query, value)) as u32
            });
            gl.BindRenderbuffer(RENDERBUFFER, 0);
            values
        };
        require(
            width != 0 && height != 0,
            Error::Object("renderbuffer has no storage"),
        )?;
        require(
            samples == 0,
            Error::Unsupported("renderbuffer is multisampled"),
        )?;
        // What a driver calls the internal format of an EGL image says little.
        let format =
            if matches!(self.source, Source::EglImage) || matches!(internal, RED | RG | RGBA) {
                // SAFETY: the caller's promise.
                unsafe { measure_renderbuffer(gl, name) }
            } else {
                Format::of(internal).filter(|format| format.order != CL_DEPTH_STENCIL)
            };
        let format = format.ok_or(Error::Format(internal))?;
        self.store = Store::Renderbuffer(name);
        self.image = Some((ImageShape::D2, format));
        self.add_level(0, [width.into(), height.into(), 1], format);
        Ok(())
    }

    unsafe fn describe_texture(
        &mut self,
        gl: &Gl,
        name: u32,
        target: u32,
        level: i32,
    ) -> Result<()> {
        let (shape, binding) = match target {
            TEXTURE_1D => (ImageShape::D1, target),
            TEXTURE_1D_ARRAY => (ImageShape::D1Array, target),
            TEXTURE_BUFFER => (ImageShape::D1Buffer, target),
            TEXTURE_2D | TEXTURE_RECTANGLE => (ImageShape::D2, target),
            TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z => {
                (ImageShape::D2, TEXTURE_CUBE_MAP)
            }
            TEXTURE_2D_ARRAY => (ImageShape::D2Array, target),
            TEXTURE_3D => (ImageShape::D3, target),
            _ => return Err(Error::Target(target)),
        };
        // SAFETY: the caller's promise.
        unsafe {
            require(
                gl.IsTexture(name) != 0,
                Error::Object("texture is not a texture object"),
            )?;
            gl.BindTexture(binding, name);
            require(
                gl.check().is_ok(),
                Error::Object("the type of texture does not match texture_target"),
            )?;
            let outcome = self.describe_bound(
                &BoundTexture {
                    gl,
                    name,
                    target,
                    binding,
                    shape,
                },
                level,
            );
            gl.BindTexture(binding, 0);
            outcome
        }
    }

    fn describe_bound(&mut self, texture: &BoundTexture, level: i32) -> Result<()> {
        const UNDEFINED: Error = Error::Object("the mip level of texture is not defined");
        let &BoundTexture {
            name,
            target,
            binding,
            shape,
            ..
        } = texture;
        let (base_level, last_level) = texture.level_range()?;
        let (first, last) = if level < 0 {
            (base_level, last_level)
        } else {
            (level, level)
        };
        let lowest = if self.context.is_es { 0 } else { base_level };
        require(
            first >= lowest && last <= last_level,
            Error::MipLevel(level),
        )?;
        require(!texture.size(first).contains(&0), UNDEFINED)?;
        require(
            texture.at(first, TEXTURE_BORDER) == 0,
            Error::Unsupported("texture has a border"),
        )?;
        let format = texture.format(first)?;
        let is_complete =
            level >= 0 && !texture.is_mipmapped() || texture.has_levels(base_level, last_level);
        require(
            is_complete,
            Error::Object("texture is incomplete: it lacks mip levels that its filter needs"),
        )?;
        for number in first..=last {
            self.add_level(number, texture.size(number), format);
        }
        self.image = Some((shape, format));
        self.store = match shape {
            ImageShape::D1Buffer => Store::Buffer {
                name: texture.at(0, TEXTURE_BUFFER_DATA_STORE_BINDING),
                offset: texture.at(0, TEXTURE_BUFFER_OFFSET).into(),
            },
            _ => Store::Texture {
                name,
                target,
                binding,
                base_level,
            },
        };
        Ok(())
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        if let (Source::EglImage, Store::Renderbuffer(name)) = (self.source, self.store) {
            // SAFETY: the context is current, and the renderbuffer is its own.
            self.context
                .clean_up(&|gl| unsafe { gl.DeleteRenderbuffers(1, &name) });
        }
    }
}

/// The format of a colour renderbuffer, by what its channels are like.
///
/// # Safety
/// Tuff's context must be current.
unsafe fn measure_renderbuffer(gl: &Gl, name: u32) -> Option<Format> {
    let queries = [
        FRAMEBUFFER_ATTACHMENT_RED_SIZE,
        FRAMEBUFFER_ATTACHMENT_GREEN_SIZE,
        FRAMEBUFFER_ATTACHMENT_BLUE_SIZE,
        FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE,
        FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING,
    ];
    // SAFETY: the caller's promise.
    let [red, green, blue, class, encoding] = unsafe {
        let framebuffer = output(|name| gl.GenFramebuffers(1, name));
        gl.BindFramebuffer(READ_FRAMEBUFFER, framebuffer);
        gl.FramebufferRenderbuffer(READ_FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, name);
        let values = queries.map(|query| {
            output(|value| {
                gl.GetFramebufferAttachmentParameteriv(
                    READ_FRAMEBUFFER,
                    COLOR_ATTACHMENT0,
                    query,
                    value,
                )
            }) as u32
        });
        gl.DeleteFramebuffers(1, &framebuffer);
        values
    };
    match Format::with_bits([red, green, blue], class)? {
        format if encoding != SRGB => Some(format),
        format if format.internal == RGBA8 => Format::of(SRGB8_ALPHA8),
        _ => None,
    }
}

/// It exists only while Tuff's context is current and has the texture bound. A query that the context's version
/// lacks gives 0.
struct BoundTexture<'a> {
    gl: &'a Gl,
    name: u32,
    target: u32,
    binding: u32,
    shape: ImageShape,
}

impl BoundTexture<'_> {
    fn parameter(&self, query: u32) -> i32 {
        // SAFETY: the context is current.
        output(|value| unsafe { self.gl.GetTexParameteriv(self.binding, query, value) })
    }

    fn at(&self, level: i32, query: u32) -> u32 {
        // SAFETY: the context is current.
        output(|value| unsafe {
            self.gl
                .GetTexLevelParameteriv(self.target, level, query, value)
        }) as u32
    }

    fn size(&self, level: i32) -> [u64; 3] {
        let side = |query| u64::from(self.at(level, query));
        match self.shape {
            ImageShape::D1 | ImageShape::D1Buffer => [side(TEXTURE_WIDTH), 1, 1],
            ImageShape::D1Array => [side(TEXTURE_WIDTH), 1, side(TEXTURE_HEIGHT)],
            ImageShape::D2 => [side(TEXTURE_WIDTH), side(TEXTURE_HEIGHT), 1],
            ImageShape::D2Array | ImageShape::D3 => [
                side(TEXTURE_WIDTH),
                side(TEXTURE_HEIGHT),
                side(TEXTURE_DEPTH),
            ],
        }
    }

    /// The number of leading sides that halve with each level.
    fn shrinking_sides(&self) -> usize {
        if self.shape == ImageShape::D3 { 3 } else { 2 }
    }

    /// The specification's `level_base` and `q`.
    fn level_range(&self) -> Result<(i32, i32)> {
        if matches!(self.target, TEXTURE_BUFFER | TEXTURE_RECTANGLE) {
            return Ok((0, 0));
        }
        let last_stored = match self.parameter(TEXTURE_IMMUTABLE_LEVELS) {
            0 => i32::MAX,
            count => count - 1,
        };
        let base = self.parameter(TEXTURE_BASE_LEVEL).min(last_stored);
        let longest = self
            .size(base)
            .into_iter()
            .take(self.shrinking_sides())
            .max();
        let halvings = longest
            .and_then(u64::checked_ilog2)
            .ok_or(Error::Object("texture has no base level"))?;
        let last = base
            .saturating_add(halvings as i32)
            .min(self.parameter(TEXTURE_MAX_LEVEL))
            .min(last_stored);
        Ok((base, last.max(base)))
    }

    fn is_mipmapped(&self) -> bool {
        self.target != TEXTURE_BUFFER
            && !matches!(self.parameter(TEXTURE_MIN_FILTER) as u32, NEAREST | LINEAR)
    }

    /// Whether each level follows from the one before it.
    fn has_levels(&self, base: i32, last: i32) -> bool {
        (base..last).all(|level| {
            let mut halved = self.size(level);
            for side in &mut halved[..self.shrinking_sides()] {
                *side = (*side / 2).max(1);
            }
            self.size(level + 1) == halved
                && self.at(level + 1, TEXTURE_INTERNAL_FORMAT)
                    == self.at(level, TEXTURE_INTERNAL_FORMAT)
        })
    }

    fn format(&self, level: i32) -> Result<Format> {
        let at = |query| self.at(level, query);
        let internal = at(TEXTURE_INTERNAL_FORMAT);
        let format = match (internal, at(TEXTURE_DEPTH_SIZE), at(TEXTURE_DEPTH_TYPE)) {
            // OpenGL 1.0 named a format by its number of channels.
            (RED | RG | RGBA | 4, ..) => Format::with_bits(
                [TEXTURE_RED_SIZE, TEXTURE_GREEN_SIZE, TEXTURE_BLUE_SIZE].map(at),
                at(TEXTURE_RED_TYPE),
            ),
            (DEPTH_COMPONENT, 16, _) => Format::of(DEPTH_COMPONENT16),
            (DEPTH_COMPONENT, 32, FLOAT) => Format::of(DEPTH_COMPONENT32F),
            (DEPTH_STENCIL, 24, _) => Format::of(DEPTH24_STENCIL8),
            _ => Format::of(internal),
        };
        format.ok_or(Error::Format(internal))
    }
}
