package grid

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/pretext/pretext/internal/format/spelling"
	"github.com/pretext/pretext/internal/format/table"
)

const (
	maxCategories = 1000
	enoughRows    = 10 // to tell that values never repeat by design and not by chance
)

// Content is what a column holds.
type Content int

// The contents of a column.
const (
	Numbers Content = iota
	Categories
	Dates
	IDs
	Nothing // or text with too many different values
)

// idHeading matches headings such as "id", "row", "user_id" and "userId". It never changes.
var idHeading = regexp.MustCompile(`^(?i:id|idx|index|uuid|row|unnamed: 0|id[ _.-].*|.*[ _.-]id)$|[a-z](Id|ID)$`)

// Infer decides what column j holds. It makes numbers and categories ready for Assemble; for dates,
// KeepDates does.
func (g *Grid) Infer(j int) (content Content, categories []string, err error) {
	if idHeading.MatchString(g.Names[j]) {
		return IDs, nil, nil
	}
	if g.table == nil {
		return Numbers, nil, nil
	}
	if g.hasCurrentRules() && g.table.HoldsDates(j) {
		return Dates, nil, nil
	}
	if g.hasCurrentRules() && g.holdsCodes(j) {
		g.note(fmt.Sprintf("Column %q of %s holds codes, which are not read as amounts.", g.Names[j], g.Path))
		content, categories = g.inferWords(j)
		return content, categories, nil
	}
	values, err := g.numbers(j)
	if words, ok := errors.AsType[*table.NotNumberError](err); ok && !words.Stray {
		content, categories = g.inferWords(j)
		return content, categories, nil
	}
	switch {
	case err != nil:
		return Nothing, nil, err
	case !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }):
		return Nothing, nil, nil
	case j == 0 && g.isSerial(values):
		return IDs, nil, nil
	}
	g.store(j, values)
	return Numbers, nil, nil
}

func (g *Grid) inferWords(j int) (Content, []string) {
	cells := g.Cells(j)
	categories, _ := spelling.Distinct(cells)
	filled := len(slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" }))
	switch n := len(categories); {
	case n == len(cells) && n >= enoughRows:
		return IDs, nil
	case n > maxCategories, n > 2*enoughRows && 2*n > filled:
		return Nothing, nil
	}
	if g.hasCurrentRules() {
		categories = g.mergeFullStops(j, categories)
	}
	g.storeIndices(j, cells, categories)
	return Categories, categories
}

// mergeFullStops leaves "yes." out of column j's categories if they have "yes".
func (g *Grid) mergeFullStops(j int, categories []string) (kept []string) {
	index := spelling.NewIndex(categories)
	for _, category := range categories {
		if bare := index.FindBare(category); bare >= 0 {
			g.note(fmt.Sprintf("In column %q of %s, %q is taken for %q.", g.Names[j], g.Path, category, categories[bare]))
		} else {
			kept = append(kept, category)
		}
	}
	return kept
}

// isSerial reports whether the first column numbers the rows. It does if it counts up from 0 or 1, if it has whole
// numbers that never repeat under an empty heading, or, where there is no header, if those numbers are long.
func (g *Grid) isSerial(values []float64) bool {
	countsUp := values[0] == 0 || values[0] == 1
	seen := make(map[float64]bool, len(values))
	for i, v := range values {
		if v != math.Trunc(v) || seen[v] {
			return false
		}
		seen[v] = true
		countsUp = countsUp && v == values[0]+float64(i)
	}
	unnamed := g.Names[0] == "1"
	if unnamed && g.Headed {
		return true
	}
	return len(values) >= enoughRows && (countsUp || unnamed && slices.Min(values) >= 1000)
}
