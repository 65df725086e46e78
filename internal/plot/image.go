package plot

import (
	"bytes"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// The two canvases that make files.

const fontSize = 16

type page struct{ width, height int }

func (p page) metrics() metrics {
	return metrics{width: float64(p.width), height: float64(p.height), letter: 0.58 * fontSize, line: 1.5 * fontSize}
}

type svg struct {
	page
	bytes.Buffer
}

// SVG writes the figure as a drawing of that size.
func (f Figure) SVG(w io.Writer, width, height int) error {
	c := &svg{page: page{width, height}}
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Helvetica, Arial, sans-serif" font-size="%d" stroke-linejoin="round">`+"\n", width, height, fontSize)
	c.fill(frame{0, 0, float64(width), float64(height)}.outline(), paper, 0)
	f.draw(c)
	c.WriteString("</svg>\n")
	_, err := c.WriteTo(w)
	return err
}

// path writes lines, without the points that lie almost straight between their neighbours.
func (c *svg) path(lines [][]point, paint string, colour color.NRGBA, more string) {
	if len(lines) == 0 {
		return
	}
	text := []byte(`<path d="`)
	for _, line := range lines {
		kept := line[0]
		for k, p := range line {
			if k > 0 && k < len(line)-1 {
				next := line[k+1]
				if math.Abs((p.x-kept.x)*(next.y-kept.y)-(p.y-kept.y)*(next.x-kept.x)) < 0.3 && (p.x-kept.x)*(next.x-p.x)+(p.y-kept.y)*(next.y-p.y) >= 0 {
					continue
				}
			}
			kept, text = p, strconv.AppendFloat(append(text, "M "[min(k, 1)]), p.x, 'f', 1, 64)
			text = strconv.AppendFloat(append(text, ','), p.y, 'f', 1, 64)
		}
	}
	if colour.A < 255 {
		more += fmt.Sprintf(` opacity="%.2f"`, float64(colour.A)/255)
	}
	fmt.Fprintf(c, `%s" %s="#%02x%02x%02x"%s/>`+"\n", text, paint, colour.R, colour.G, colour.B, more)
}

func (c *svg) fill(rings [][]point, colour color.NRGBA, _ rune) { c.path(rings, "fill", colour, "") }

func (c *svg) stroke(lines [][]point, colour color.NRGBA, width float64) {
	c.path(lines, "stroke", colour, fmt.Sprintf(` fill="none" stroke-width="%g"`, width))
}

func (c *svg) mark(at []point, s shape, colour color.NRGBA) { paintMarks(c, at, s, colour) }

// printable replaces what XML and terminals do not take as text.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

func (c *svg) text(at point, text string, a anchor) {
	turn := ""
	if a == upright {
		turn = " rotate(-90)"
	}
	fmt.Fprintf(c, `<text transform="translate(%.1f,%.1f)%s" y="5.5" text-anchor="%s" fill="#222">%s</text>`+"\n",
		at.x, at.y, turn, []string{"start", "middle", "end", "middle"}[a], html.EscapeString(printable(text)))
}

type raster struct {
	page
	image      *image.RGBA
	rasterizer vector.Rasterizer
	face       font.Face
}

// PNG writes the figure as an image of that size.
func (f Figure) PNG(w io.Writer, width, height int) error {
	typeface, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return err
	}
	c := &raster{page: page{width, height}, image: image.NewRGBA(image.Rect(0, 0, width, height))}
	if c.face, err = opentype.NewFace(typeface, &opentype.FaceOptions{Size: fontSize, DPI: 72}); err != nil {
		return err
	}
	draw.Draw(c.image, c.image.Rect, image.White, image.Point{}, draw.Src)
	f.draw(c)
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, c.image)
}

func (c *raster) fill(rings [][]point, colour color.NRGBA, _ rune) {
	mask := coverage(&c.rasterizer, rings, point{1, 1}, c.image.Rect)
	for y := mask.Rect.Min.Y; y < mask.Rect.Max.Y; y++ {
		pixels := c.image.Pix[c.image.PixOffset(mask.Rect.Min.X, y):]
		for x, share := range mask.Pix[mask.PixOffset(mask.Rect.Min.X, y):][:mask.Rect.Dx()] {
			// The page is opaque, which saves most of the work of draw.DrawMask.
			if alpha, p := int(share)*int(colour.A), pixels[4*x:][:3]; alpha == 255*255 {
				p[0], p[1], p[2] = colour.R, colour.G, colour.B
			} else if alpha > 0 {
				for k, target := range [3]uint8{colour.R, colour.G, colour.B} {
					p[k] = uint8(int(p[k]) + (int(target)-int(p[k]))*alpha/(255*255))
				}
			}
		}
	}
}

// coverage returns how much of each cell, of the given size, the rings cover.
func coverage(r *vector.Rasterizer, rings [][]point, cell point, within image.Rectangle) *image.Alpha {
	var box image.Rectangle
	for _, ring := range rings {
		for _, p := range ring {
			x, y := int(p.x/cell.x), int(p.y/cell.y)
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	mask := image.NewAlpha(box.Intersect(within))
	if box = mask.Rect; box.Empty() {
		return mask
	}
	r.Reset(box.Dx(), box.Dy())
	r.DrawOp = draw.Src
	for _, ring := range rings {
		for k, p := range ring {
			if x, y := float32(p.x/cell.x)-float32(box.Min.X), float32(p.y/cell.y)-float32(box.Min.Y); k == 0 {
				r.MoveTo(x, y)
			} else {
				r.LineTo(x, y)
			}
		}
		r.ClosePath()
	}
	r.Draw(mask, box, image.Opaque, image.Point{})
	return mask
}

// stroke fills a rectangle around each segment, long enough to close the joints.
func (c *raster) stroke(lines [][]point, colour color.NRGBA, width float64) {
	var quads [][]point
	for _, line := range lines {
		last := line[0]
		for k, b := range line {
			// Thousands of tiny steps on one pixel would overflow the rasterizer.
			if a, length := last, math.Hypot(b.x-last.x, b.y-last.y); length > 1 || length > 0 && k == len(line)-1 {
				last = b
				dx, dy := (b.x-a.x)/length*width/2, (b.y-a.y)/length*width/2
				if width > 1 {
					a, b = point{a.x - dx/3, a.y - dy/3}, point{b.x + dx/3, b.y + dy/3}
				}
				quads = append(quads, []point{{a.x + dy, a.y - dx}, {b.x + dy, b.y - dx}, {b.x - dy, b.y + dx}, {a.x - dy, a.y + dx}})
			}
		}
	}
	c.fill(quads, colour, 0)
}

func (c *raster) mark(at []point, s shape, colour color.NRGBA) { paintMarks(c, at, s, colour) }

func (c *raster) text(at point, text string, a anchor) {
	text = printable(text)
	length := font.MeasureString(c.face, text).Ceil()
	glyphs := image.NewAlpha(image.Rect(0, 0, length, 2*fontSize))
	(&font.Drawer{Dst: glyphs, Src: image.Opaque, Face: c.face, Dot: fixed.P(0, fontSize+fontSize/3)}).DrawString(text)
	corner := image.Pt(int(at.x)-length*int(a)/2, int(at.y)-fontSize)
	if a == upright {
		turned := image.NewAlpha(image.Rect(0, 0, 2*fontSize, length))
		for y := range 2 * fontSize {
			for x := range length {
				turned.SetAlpha(y, length-1-x, glyphs.AlphaAt(x, y))
			}
		}
		glyphs, corner = turned, image.Pt(int(at.x)-fontSize, int(at.y)-length/2)
	}
	draw.DrawMask(c.image, glyphs.Rect.Add(corner), image.NewUniform(ink), image.Point{}, glyphs, image.Point{}, draw.Over)
}
