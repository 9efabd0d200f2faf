package picture

import (
	"image"
	"math"

	"github.com/pretext/pretext/data"
)

// cells shows the task cells. Where its target is not pixels, the true target is drawn
// in the same way as the prediction, which borrows nothing from the hidden pixels.
func (t trial) cells(seen view) ([]view, string) {
	side, channels := max(1, t.Settings.Task.Cell), t.Layout.Shape.Channels
	// hidden lays what draw makes of each hidden cell's values over the original, enlarged.
	hidden := func(x2 []float32, zoom int, draw func(values []float32) pixels) pixels {
		out, grid, weights := read(t.set, t.sample).enlarged(zoom), pixels{t.Views.X2, x2}, pixels{t.Views.X2, t.Weight}
		for y := range grid.Height {
			for x := range grid.Width {
				if weights.at(x, y)[0] > 0 {
					out.lay(draw(grid.at(x, y)), image.Pt(x, y).Mul(side*zoom))
				}
			}
		}
		return out
	}
	patch := func(gain float32) func([]float32) pixels {
		return func(values []float32) pixels {
			p := blank(data.Shape{Height: side, Width: side, Channels: channels})
			for i, v := range values {
				p.values[i] = gain * v
			}
			return p
		}
	}
	const lead = "The network sees the input, whose grey cells are hidden. "
	switch t.Settings.Task.Target {
	case "gradients":
		zoom := max(1, min((leastStar+side-1)/side, longestSide/max(t.Layout.Shape.Width, t.Layout.Shape.Height)+1))
		draw := func(values []float32) pixels { return star(values, side*zoom, channels) }
		return []view{seen, plain("target", hidden(t.X2, zoom, draw)), plain("prediction", hidden(t.prediction, zoom, draw))},
			lead + "It predicts no pixels, but each hidden cell's mean colour and the directions of its edges, drawn here as strokes. The nearer the prediction is to the target, the better."
	case "normalised":
		return []view{seen, plain("target", hidden(t.X2, 1, patch(0.4))), plain("prediction", hidden(t.prediction, 1, patch(0.4)))},
			lead + "It predicts each hidden cell's pattern without its brightness and contrast, drawn here around grey. The nearer the prediction is to the target, the better."
	}
	return []view{seen, plain("prediction", hidden(t.prediction, 1, patch(1)))}, lead + "The last row has its prediction in those cells, and the true pixels elsewhere."
}

// leastStar is the side of a cell, in pixels, in which strokes can be told apart.
const leastStar = 16

// star draws the target "gradients": for each channel, a histogram of unit length and then
// the mean, all times 3. A stroke lies along the edge, across its gradient, and is the
// stronger the more its bin stands out from an even histogram.
func star(values []float32, side, channels int) pixels {
	const gain = 3
	bins := len(values)/channels - 1
	cell, strength := blank(data.Shape{Height: side, Width: side, Channels: channels}), make([]float64, bins)
	var brightness float32
	for c := range channels {
		own := values[c*(bins+1):]
		brightness += own[bins]
		for bin := range strength {
			strength[bin] += float64(own[bin]) / gain / float64(channels)
		}
	}
	ink, half := float32(-1), float64(side)/2
	if brightness < 0.6*float32(channels) {
		ink = 1
	}
	sines, cosines := make([]float64, bins), make([]float64, bins)
	for bin := range bins {
		sines[bin], cosines[bin] = math.Sincos(math.Pi * float64(bin) / float64(bins))
	}
	for y := range side {
		for x := range side {
			dx, dy, cover := float64(x)+0.5-half, float64(y)+0.5-half, 0.0
			for bin, s := range strength {
				sin, cos := sines[bin], cosines[bin]
				inside := min(1, 0.5+half/12-math.Abs(dx*cos+dy*sin), 0.85*half+0.5-math.Abs(dy*cos-dx*sin))
				cover = max(cover, max(0, inside)*min(1, (s-0.25)/0.45))
			}
			for c := range channels {
				mean := values[c*(bins+1)+bins] / gain
				cell.at(x, y)[c] = mean + float32(cover)*(ink-mean)
			}
		}
	}
	return cell
}

// enlarged is a copy with each pixel repeated zoom times each way.
func (p pixels) enlarged(zoom int) pixels {
	large := blank(data.Shape{Height: p.Height * zoom, Width: p.Width * zoom, Channels: p.Channels})
	for y := range large.Height {
		for x := range large.Width {
			copy(large.at(x, y), p.at(x/zoom, y/zoom))
		}
	}
	return large
}
