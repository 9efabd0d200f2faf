package picture

import (
	"bytes"
	"image"
	"image/png"
	"slices"

	"golang.org/x/image/draw"

	"github.com/pretext/pretext/data"
)

// pixels is an image as networks have it: [height, width, channels], from −1 to 1.
type pixels struct {
	data.Shape
	values []float32
}

// blank is mid-grey.
func blank(shape data.Shape) pixels { return pixels{shape, make([]float32, shape.Size())} }

func read(set *data.Set, sample int) pixels {
	p := blank(set.Layout().Shape)
	set.Read(sample, p.values)
	return centred(p.Shape, p.values)
}

// centred copies an image whose values run from 0 to 1.
func centred(shape data.Shape, values []float32) pixels {
	p := blank(shape)
	for i, v := range values {
		p.values[i] = 2*v - 1
	}
	return p
}

func (p pixels) frame() image.Rectangle { return image.Rect(0, 0, p.Width, p.Height) }

func (p pixels) at(x, y int) []float32 { return p.values[(y*p.Width+x)*p.Channels:][:p.Channels] }

// with is a copy of p with a part laid over it, as far as p goes.
func (p pixels) with(part pixels, corner image.Point) pixels {
	p.values = slices.Clone(p.values)
	p.lay(part, corner)
	return p
}

func (p pixels) lay(part pixels, corner image.Point) {
	for y := range min(part.Height, p.Height-corner.Y) {
		for x := range min(part.Width, p.Width-corner.X) {
			copy(p.at(corner.X+x, corner.Y+y), part.at(x, y))
		}
	}
}

// channels keeps the channels in [from, to).
func (p pixels) channels(from, to int) pixels {
	some := pixels{Shape: data.Shape{Height: p.Height, Width: p.Width, Channels: to - from}}
	for pixel := range slices.Chunk(p.values, p.Channels) {
		some.values = append(some.values, pixel[from:to]...)
	}
	return some
}

// coloured undoes the colour tasks' YCbCr, whose chroma runs to ±2.
func coloured(luma, chroma pixels) pixels {
	rgb := pixels{Shape: data.Shape{Height: luma.Height, Width: luma.Width, Channels: 3}}
	for i, y := range luma.values {
		blue, red := y+1.772/2*chroma.values[2*i], y+1.402/2*chroma.values[2*i+1]
		rgb.values = append(rgb.values, red, (y-0.299*red-0.114*blue)/0.587, blue)
	}
	return rgb
}

// turnedBack turns the central square clockwise by so many quarters.
func (p pixels) turnedBack(turns int) pixels {
	side, back := min(p.Height, p.Width), blank(p.Shape)
	left, top := (p.Width-side)/2, (p.Height-side)/2
	for y := range side {
		for x := range side {
			toX, toY := x, y
			for range turns {
				toX, toY = side-1-toY, toX
			}
			copy(back.at(left+toX, top+toY), p.at(left+x, top+y))
		}
	}
	return back
}

// image clips what is out of range. NaN is black.
func (p pixels) image() *image.RGBA {
	img := image.NewRGBA(p.frame())
	for i := range p.Height * p.Width {
		for c := range 3 {
			if v := p.values[i*p.Channels+c%p.Channels]; v > -1 {
				img.Pix[4*i+c] = uint8(127.5*min(1, v) + 128)
			}
		}
		img.Pix[4*i+3] = 255
	}
	return img
}

// longestSide keeps a page of large images small.
const longestSide = 192

// png encodes the image, shrunk if it is large.
func (p pixels) png() []byte {
	whole, frame := p.image(), image.Rectangle{Max: shrunk(p.frame().Max, longestSide)}
	var img draw.Image = image.NewRGBA(frame)
	if p.Channels == 1 {
		img = image.NewGray(frame)
	}
	if frame == whole.Rect {
		draw.Draw(img, frame, whole, image.Point{}, draw.Src)
	} else {
		draw.BiLinear.Scale(img, frame, whole, whole.Rect, draw.Src, nil)
	}
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img) // it has pixels, and memory takes any write
	return out.Bytes()
}
