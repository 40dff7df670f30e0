//! Making images, and their parts and views.

use super::allocation::Allocation;
use super::buffer::Buffer;
use super::event::Event;
use super::format::{Access, Channels, Format, Texel};
use super::gpu::Gpu;
use super::rect::{is_inside, triple};
use crate::error::{Outcome, Result, call};
use std::fmt;
use std::sync::Arc;
use tuff_abi::ImageShape;
use tuff_core::{self as rt, ImageDesc, Mem, MemFlags, Origin, Triple, cl};

/// An image's kind, and its size in texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `image1d_t`: the width.
    D1(usize),
    /// `image1d_buffer_t`: the width. It lies in a buffer, and may be far longer than others.
    D1Buffer(usize),
    /// `image1d_array_t`: the width and the number of layers.
    D1Array(usize, usize),
    /// `image2d_t`: the width and height.
    D2(usize, usize),
    /// `image2d_array_t`: the width, height and number of layers.
    D2Array(usize, usize, usize),
    /// `image3d_t`: the width, height and depth.
    D3(usize, usize, usize),
}

impl Shape {
    fn kind(self) -> ImageShape {
        match self {
            Shape::D1(_) => ImageShape::D1,
            Shape::D1Buffer(_) => ImageShape::D1Buffer,
            Shape::D1Array(..) => ImageShape::D1Array,
            Shape::D2(..) => ImageShape::D2,
            Shape::D2Array(..) => ImageShape::D2Array,
            Shape::D3(..) => ImageShape::D3,
        }
    }

    /// How many coordinates a texel has. Its layer is the last.
    fn axes(self) -> usize {
        match self {
            Shape::D1(_) | Shape::D1Buffer(_) => 1,
            Shape::D1Array(..) | Shape::D2(..) => 2,
            Shape::D2Array(..) | Shape::D3(..) => 3,
        }
    }

    /// The size along each of those at a mip level, which halves all but the layers.
    fn size_at(self, level: u32) -> Triple {
        let side = |top: usize| {
            if level == 0 {
                top
            } else {
                (top >> level).max(1)
            }
        };
        let size = match self {
            Shape::D1(width) | Shape::D1Buffer(width) => [side(width), 1, 1],
            Shape::D1Array(width, layers) => [side(width), layers, 1],
            Shape::D2(width, height) => [side(width), side(height), 1],
            Shape::D2Array(width, height, layers) => [side(width), side(height), layers],
            Shape::D3(width, height, depth) => [side(width), side(height), side(depth)],
        };
        size.map(|side| side as u64)
    }

    fn describe(self, format: Format) -> ImageDesc {
        ImageDesc {
            shape: self.kind(),
            format: format.numbers(),
            size: match self {
                Shape::D1Array(width, layers) => [width as u64, 1, layers as u64],
                _ => self.size_at(0),
            },
            levels: 0,
            row_pitch: 0,
            slice_pitch: 0,
        }
    }
}

/// An image, or a [part](Self::part) or [level](Self::level) of one. A clone is the same memory.
///
/// Kernels may write it if [`Gpu::image_formats`] says so of its format, and otherwise only read it.
#[derive(Clone)]
pub struct Image {
    pub(super) allocation: Arc<Allocation>,
    /// The whole image, which may be a view of the allocation's object.
    pub(super) mem: Arc<Mem>,
    shape: Shape,
    format: Format,
    levels: u32,
    level: u32,
    origin: Triple,
    pub(super) size: Triple,
}

impl Image {
    fn whole(allocation: Arc<Allocation>, mem: Arc<Mem>, shape: Shape, format: Format) -> Self {
        Image {
            allocation,
            mem,
            shape,
            format,
            levels: 1,
            level: 0,
            origin: [0; 3],
            size: shape.size_at(0),
        }
    }

    /// That of the whole image.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// What its texels hold.
    pub fn format(&self) -> Format {
        self.format
    }

    /// How many mip levels the whole image has.
    pub fn levels(&self) -> u32 {
        self.levels
    }

    /// The texels along each axis of this part or level, in the order of its [`Shape`], and 1 past those.
    pub fn size(&self) -> [usize; 3] {
        self.size.map(|side| side as usize)
    }

    /// The bytes that a read of it gives.
    pub fn bytes(&self) -> usize {
        let info = self.mem.image_info().expect("it is an image");
        (self.size.iter().product::<u64>() * info.texel_bytes) as usize
    }

    /// A rectangle of it, with a number for each that its [`Shape`] has. It is for reads, writes, copies and fills:
    /// a kernel takes only a whole image.
    pub fn part<const N: usize>(&self, origin: [usize; N], size: [usize; N]) -> Result<Image> {
        call(|| {
            let axes = self.shape.axes();
            ensure!(
                N == axes,
                CL_INVALID_VALUE,
                "a part of {:?} has {axes} axes, not {N}",
                self.shape
            );
            ensure!(
                is_inside(triple(&origin, 0), triple(&size, 1), self.size),
                CL_INVALID_VALUE,
                "the size {size:?} at {origin:?} is empty, or passes the image's {:?}",
                &self.size[..axes]
            );
            let origin = triple(&origin, 0);
            Ok(Image {
                origin: std::array::from_fn(|axis| self.origin[axis] + origin[axis]),
                size: triple(&size, 1),
                ..self.clone()
            })
        })
    }

    /// All of one mip level of the whole image, as a [part](Self::part). The image itself stands for level 0.
    pub fn level(&self, level: u32) -> Result<Image> {
        call(|| {
            ensure!(
                level < self.levels,
                CL_INVALID_VALUE,
                "the image's last mip level is {}, not {level}",
                self.levels - 1
            );
            Ok(self.at_level(level))
        })
    }

    fn at_level(&self, level: u32) -> Image {
        Image {
            level,
            origin: [0; 3],
            size: self.shape.size_at(level),
            ..self.clone()
        }
    }

    /// The same texels of a 2D image with other channels: sRGB for linear, `Depth` for `R`, or the other way round.
    pub fn view(&self, channels: Channels) -> Result<Image> {
        let format = Format {
            channels,
            ..self.format
        };
        call(|| {
            self.as_whole()?;
            let context = &self.allocation.context;
            let desc = self.shape.describe(format);
            let flags = widest_flags(context, self.shape, format)?;
            // A view cannot allow what its image forbids.
            let is_read_only = self.mem.flags().has(cl::CL_MEM_READ_ONLY);
            let flags = if is_read_only {
                self.mem.flags()
            } else {
                flags
            };
            Ok(Image {
                mem: self.mem.image_view(context, flags, desc)?,
                format,
                ..self.clone()
            })
        })
    }

    /// What a kernel takes.
    pub(super) fn as_whole(&self) -> Outcome<&Arc<Mem>> {
        ensure!(
            self.level == 0 && self.size == self.shape.size_at(0),
            CL_INVALID_MEM_OBJECT,
            "it must be a whole image, not a part or a level"
        );
        Ok(&self.mem)
    }

    /// Its start, as a transfer takes that.
    pub(super) fn place(&self) -> (&Arc<Mem>, Origin) {
        let [x, y, z] = self.origin;
        let mut origin = [x, y, z, 0];
        origin[self.shape.axes()] = self.level.into();
        (&self.mem, origin)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Image")
            .field("shape", &self.shape)
            .field("format", &self.format)
            .field("level", &self.level)
            .field("origin", &self.origin)
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

fn flags_for(access: Access) -> MemFlags {
    let bits = match access {
        Access::Read => cl::CL_MEM_READ_ONLY,
        Access::Write => cl::CL_MEM_READ_WRITE,
        Access::ReadWrite => cl::CL_MEM_KERNEL_READ_AND_WRITE,
    };
    MemFlags::new(bits).expect("one flag cannot conflict")
}

/// Those that allow kernels all that the device can do with the format.
fn widest_flags(context: &rt::Context, shape: Shape, format: Format) -> Outcome<MemFlags> {
    let is_offered = |flags: &MemFlags| {
        let formats = context.image_formats(shape.kind(), *flags);
        formats.contains(&format.numbers())
    };
    let choices = [Access::Write, Access::Read].map(flags_for);
    choices.into_iter().find(is_offered).ok_or_else(|| {
        fault!(
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the device has no {:?} images with {:?} of {:?}",
            shape.kind(),
            format.channels,
            format.texel
        )
    })
}

/// # Making images
impl Gpu {
    /// A 2D image with four channels, all of whose bytes are 0.
    pub fn image(&self, texel: Texel, width: usize, height: usize) -> Result<Image> {
        self.image_of(Shape::D2(width, height), texel)
    }

    /// An image of any shape and format, all of whose bytes are 0.
    pub fn image_of(&self, shape: Shape, format: impl Into<Format>) -> Result<Image> {
        self.mipmapped_image(shape, format, 1)
    }

    /// The same with several mip levels. Each is filled on its own, through [`Image::level`] or by a kernel.
    pub fn mipmapped_image(
        &self,
        shape: Shape,
        format: impl Into<Format>,
        levels: u32,
    ) -> Result<Image> {
        let format = format.into();
        let flags = call(|| {
            let most = if let Shape::D1Buffer(_) = shape {
                1
            } else {
                u32::BITS
            };
            ensure!(
                (1..=most).contains(&levels),
                CL_INVALID_IMAGE_DESCRIPTOR,
                "{shape:?} cannot have {levels} mip levels"
            );
            widest_flags(&self.context, shape, format)
        })?;
        let desc = ImageDesc {
            levels,
            ..shape.describe(format)
        };
        if let Shape::D1Buffer(_) = shape {
            let bytes = call(|| Ok(desc.host_bytes()?))?;
            return self.image_over(&self.allocate::<u8>(bytes as usize)?, shape, format, None);
        }
        call(|| {
            let mem = Mem::image(&self.context, flags, desc, None)?;
            let allocation = Allocation::new(&self.context, mem.clone());
            let image = Image {
                levels,
                ..Image::whole(allocation, mem, shape, format)
            };
            for level in (0..levels).map(|level| image.at_level(level)) {
                self.fill_with_bits(&level, [0; 4])?;
            }
            Ok(image)
        })
    }

    /// A [`Shape::D1Buffer`] or [`Shape::D2`] image whose texels are a buffer's contents, so that a map of that shows
    /// them. `row_bytes` is the distance between rows that are not packed.
    pub fn image_over<T>(
        &self,
        buffer: &Buffer<T>,
        shape: Shape,
        format: impl Into<Format>,
        row_bytes: Option<usize>,
    ) -> Result<Image> {
        let format = format.into();
        let desc = ImageDesc {
            row_pitch: row_bytes.unwrap_or(0) as u64,
            ..shape.describe(format)
        };
        call(|| {
            let whole = buffer.span.as_whole()?;
            let whole = whole.ok_or_else(|| fault!(CL_INVALID_IMAGE_SIZE, "the slice is empty"))?;
            let flags = widest_flags(&self.context, shape, format)?;
            let mem = whole.image_view(&self.context, flags, desc)?;
            let allocation = buffer.span.allocation.clone();
            Ok(Image::whole(allocation, mem, shape, format))
        })
    }

    /// The formats that kernels can access so, in images of the same kind as `shape`, whose size does not matter.
    pub fn image_formats(&self, shape: Shape, access: Access) -> Vec<Format> {
        let formats = self.context.image_formats(shape.kind(), flags_for(access));
        formats.into_iter().filter_map(Format::of_numbers).collect()
    }

    pub(super) fn fill_with_bits(&self, image: &Image, color: [u32; 4]) -> Outcome<Event> {
        let (mem, origin) = image.place();
        let fill = self
            .queue
            .inner
            .fill_image(mem, color, origin, image.size)?;
        self.submit(&[&image.allocation], fill)
    }
}
