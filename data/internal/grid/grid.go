// Package grid reads a table or an array by columns, infers what each holds, and puts rows of values together.
package grid

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pretext/pretext/data/internal/input"
	"github.com/pretext/pretext/internal/format/labelling"
	"github.com/pretext/pretext/internal/format/npy"
	"github.com/pretext/pretext/internal/format/spelling"
	"github.com/pretext/pretext/internal/format/table"
	"github.com/pretext/pretext/internal/store/samples"
)

// Grid is the columns of one file, which is a table or an array.
type Grid struct {
	Path   string
	Names  []string
	Rows   int
	Headed bool

	table *table.Table // nil for an array
	array input.Array
	note  func(sentence string)

	// The numbers of a table's columns, and the indices of categories, are stored until rows are put together.
	newSpace func() (samples.Space, error)
	space    samples.Space // [columns, rows] of float64
	stored   []bool        // for each column
	block    int           // bytes that are read at a time
	err      error         // the first, of Cells or store
}

// Open reads a table, or a .npy array of one or two dimensions. Any of the known names of columns settles a header
// that looks like data, such as one of years.
func Open(ctx context.Context, r *input.Reader, path string, known []string, rules table.Rules) (*Grid, error) {
	if input.IsArray(path) {
		a, err := r.Array(path)
		if err != nil {
			return nil, err
		}
		return OfArray(ctx, r, a)
	}
	t, err := r.Table(ctx, path, rules)
	if err != nil {
		return nil, err
	}
	first := spelling.NewIndex(t.Rows[0].Cells)
	t.HasHeader = t.HasHeader || slices.ContainsFunc(known, func(name string) bool {
		number, err := strconv.Atoi(name)
		isPosition := err == nil && number <= len(t.Rows[0].Cells)+1
		return name != "" && !isPosition && first.Find(name) >= 0
	})
	if _, isText := TextColumns(t); isText && rules == table.Current && startsWithSentence(t) {
		t.HasHeader = false
	}
	if t.Len() == 0 {
		return nil, fmt.Errorf("%s has a header and no rows; give a table with a row for each sample", path)
	}
	if !t.HasHeader {
		r.Note(fmt.Sprintf("%s has no header, so its columns are named by number, from 1, "+
			"and its first line is a sample.", path))
	}
	g := &Grid{Path: path, Names: t.Names(), Rows: t.Len(), Headed: t.HasHeader, table: t, note: r.Note}
	g.giveRoom(ctx, r)
	return g, nil
}

// OfArray names the columns of an array by number, from 1.
func OfArray(ctx context.Context, r *input.Reader, a input.Array) (*Grid, error) {
	columns := a.Len() / a.Shape[0]
	if len(a.Shape) > 2 || columns > table.MaxColumns {
		return nil, fmt.Errorf("%s has the shape %v; save a table as [rows, columns], with at most %d columns",
			a.Path, a.Shape, table.MaxColumns)
	}
	g := &Grid{Path: a.Path, Rows: a.Shape[0], array: a}
	for j := range columns {
		g.Names = append(g.Names, strconv.Itoa(j+1))
	}
	g.giveRoom(ctx, r)
	return g, nil
}

func (g *Grid) giveRoom(ctx context.Context, r *input.Reader) {
	size := ValueBytes * int64(g.Rows) * int64(len(g.Names))
	g.block = r.BlockBytes()
	g.stored = make([]bool, len(g.Names))
	g.newSpace = func() (samples.Space, error) { return r.Scratch(ctx, size, r.IsSmall(size)) }
}

func (g *Grid) hasCurrentRules() bool { return g.table != nil && g.table.Rules == table.Current }

// numbers gives column j of a table, with NaN for what is missing.
func (g *Grid) numbers(j int) ([]float64, error) {
	if err := g.Err(); err != nil {
		return nil, err
	}
	values, err := g.table.Numbers(j)
	if err != nil {
		return nil, input.Unreadable(g.Path, err)
	}
	return values, nil
}

// Cells gives column j as text, with "" for what is missing. See Err.
func (g *Grid) Cells(j int) []string {
	if g.table != nil {
		return g.table.Column(j)
	}
	cells := make([]string, g.Rows)
	g.err = cmp.Or(g.err, g.array.Blocks(g.block, func(from int, rows *npy.Array) error {
		for i := range rows.Shape[0] {
			cells[from+i] = spelling.FormatNumber(rows.At(i*len(g.Names) + j))
		}
		return nil
	}))
	return cells
}

// Labels gives column j as labels of a kind that labelling.NewTarget takes.
func (g *Grid) Labels(j int, kind string) ([]string, error) {
	if g.table == nil {
		return g.Cells(j), nil
	}
	labels, notes, err := labelling.Column{Table: g.table, Index: j, Kind: kind}.Read()
	if err != nil {
		return nil, input.Unreadable(g.Path, err)
	}
	for _, clause := range notes {
		g.note(fmt.Sprintf("In %s, %s.", g.Path, clause))
	}
	return labels, nil
}

// KeepNumbers makes column j ready for Assemble, as numbers.
func (g *Grid) KeepNumbers(j int) error {
	if g.table == nil {
		return nil // they are read from the array
	}
	values, err := g.numbers(j)
	if err == nil {
		g.store(j, values)
	}
	return err
}

// KeepCategories makes column j ready for Assemble, as indices of categories. It gives the values that are none.
func (g *Grid) KeepCategories(j int, categories []string) (unknown []string) {
	return g.storeIndices(j, g.Cells(j), categories)
}

func (g *Grid) storeIndices(j int, cells, categories []string) (unknown []string) {
	index := spelling.NewIndex(categories)
	if g.hasCurrentRules() {
		addUnpadded(index, categories)
	}
	values := make([]float64, len(cells))
	for i, cell := range cells {
		place := index.Find(cell)
		if place < 0 && g.hasCurrentRules() {
			place = index.FindBare(cell)
		}
		values[i] = float64(place)
		if place < 0 {
			values[i] = math.NaN()
			unknown = append(unknown, cell)
		}
	}
	g.store(j, values)
	unknown, _ = spelling.Distinct(unknown)
	return unknown
}

func (g *Grid) store(j int, values []float64) {
	g.stored[j] = true
	if g.err == nil && g.space == nil {
		g.space, g.err = g.newSpace()
	}
	if g.err == nil {
		raw, _ := binary.Append(nil, binary.LittleEndian, values) // which cannot fail on floats
		_, g.err = g.space.WriteAt(raw, g.place(0, j))
	}
}

func (g *Grid) place(i, j int) int64 { return ValueBytes * (int64(j)*int64(g.Rows) + int64(i)) }

// Err says why a column could not be read or kept. It is nil for a nil grid.
func (g *Grid) Err() error {
	if g == nil {
		return nil
	}
	if g.table != nil && g.table.Err() != nil {
		return input.Unreadable(g.Path, g.table.Err())
	}
	return g.err
}
