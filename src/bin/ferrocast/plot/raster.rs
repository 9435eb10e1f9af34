//! A plotters back end over tiny-skia. plotters' own does not anti-alias wide lines or filled shapes.

use std::convert::Infallible;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind};
use tiny_skia::{FillRule, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

/// plotters gives a font's size as the height of its line.
const LINE_HEIGHT: f32 = 1.24;
/// The height of DejaVu Sans's capitals and digits, in ems.
const CAP_HEIGHT: f32 = 0.73;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub(super) struct Raster {
    pixels: Pixmap,
    font: Face<'static>,
}

impl Raster {
    pub(super) fn new((width, height): (u32, u32)) -> Option<Self> {
        Some(Self { pixels: Pixmap::new(width, height)?, font: Face::parse(dejavu::sans::regular(), 0).ok()? })
    }

    /// The picture, which must be opaque, as 8-bit RGB.
    pub(super) fn to_png(&self) -> io::Result<Vec<u8>> {
        let (width, height) = (self.pixels.width(), self.pixels.height());
        let mut compressed = ZlibEncoder::new(Vec::new(), Compression::default());
        for row in self.pixels.pixels().chunks(width as usize) {
            let colours = row.iter().flat_map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
            // Each row starts with its filter: none.
            compressed.write_all(&[0].into_iter().chain(colours).collect::<Vec<u8>>())?;
        }
        let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, 2, 0, 0, 0]].concat();
        let mut png = b"\x89PNG\r\n\x1a\n".to_vec();
        for (name, data) in [(b"IHDR", header), (b"IDAT", compressed.finish()?), (b"IEND", Vec::new())] {
            png.extend((data.len() as u32).to_be_bytes());
            let chunk = [&name[..], &data].concat();
            png.extend(&chunk);
            png.extend(crc32fast::hash(&chunk).to_be_bytes());
        }
        Ok(png)
    }

    fn fill(&mut self, path: PathBuilder, colour: BackendColor, transform: Transform) -> Drawn {
        if let Some(path) = path.finish() {
            self.pixels.fill_path(&path, &paint(colour), FillRule::Winding, transform, None);
        }
        Ok(())
    }

    fn stroke(&mut self, path: PathBuilder, style: &impl BackendStyle) -> Drawn {
        let width = style.stroke_width() as f32;
        let stroke = Stroke { width, line_join: LineJoin::Round, ..Stroke::default() };
        // A line of odd width is sharp only along the middle of its pixels.
        let shift = width / 2.0 % 1.0;
        if let Some(path) = path.finish() {
            self.pixels.stroke_path(
                &path,
                &paint(style.color()),
                &stroke,
                Transform::from_translate(shift, shift),
                None,
            );
        }
        Ok(())
    }

    fn shape(&mut self, path: PathBuilder, style: &impl BackendStyle, fill: bool) -> Drawn {
        if fill { self.fill(path, style.color(), Transform::identity()) } else { self.stroke(path, style) }
    }
}

fn paint(colour: BackendColor) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(colour.rgb.0, colour.rgb.1, colour.rgb.2, (colour.alpha * 255.0).round() as u8);
    paint
}

fn through(points: impl IntoIterator<Item = BackendCoord>) -> PathBuilder {
    let mut path = PathBuilder::new();
    for (x, y) in points {
        if path.is_empty() { path.move_to(x as f32, y as f32) } else { path.line_to(x as f32, y as f32) }
    }
    path
}

impl DrawingBackend for &mut Raster {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        (self.pixels.width(), self.pixels.height())
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S, fill: bool) -> Drawn {
        self.shape(through([from, (to.0, from.1), to, (from.0, to.1), from]), style, fill)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, points: I, style: &S) -> Drawn {
        self.stroke(through(points), style)
    }

    fn draw_circle<S: BackendStyle>(&mut self, (x, y): BackendCoord, radius: u32, style: &S, fill: bool) -> Drawn {
        let mut path = PathBuilder::new();
        path.push_circle(x as f32, y as f32, radius as f32);
        self.shape(path, style, fill)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, points: I, style: &S) -> Drawn {
        self.shape(through(points), style, true)
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Drawn {
        let mut pen = Pen { path: PathBuilder::new(), x: 0.0 };
        for character in text.chars() {
            let glyph = self.font.glyph_index(character).unwrap_or(GlyphId(0));
            self.font.outline_glyph(glyph, &mut pen);
            pen.x += f32::from(self.font.glyph_hor_advance(glyph).unwrap_or(0));
        }
        let em = style.size() as f32 / LINE_HEIGHT;
        let scale = em / f32::from(self.font.units_per_em());
        let left = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => pen.x * scale / 2.0,
            HPos::Right => pen.x * scale,
        };
        let down = match style.anchor().v_pos {
            VPos::Top => CAP_HEIGHT * em,
            VPos::Center => CAP_HEIGHT * em / 2.0,
            VPos::Bottom => 0.0,
        };
        let place = Transform::from_row(scale, 0.0, 0.0, -scale, x as f32 - left, (y as f32 + down).round());
        self.fill(pen.path, style.color(), place)
    }
}

/// Collects the outlines of a line of glyphs, in the font's units.
struct Pen {
    path: PathBuilder,
    /// Where the current glyph starts.
    x: f32,
}

impl OutlineBuilder for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.path.move_to(self.x + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.path.line_to(self.x + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.path.quad_to(self.x + x1, y1, self.x + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.path.cubic_to(self.x + x1, y1, self.x + x2, y2, self.x + x, y);
    }

    fn close(&mut self) {
        self.path.close();
    }
}
