// Package spelling says which texts stand for the same label, name or number, and puts them in natural order.
package spelling

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

// ParseNumber reads a finite number, and gives NaN for anything else.
func ParseNumber(text string) float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) || strings.Contains(text, "_") {
		return math.NaN()
	}
	return v
}

// IsWord reports whether text is neither empty nor a finite number.
func IsWord(text string) bool { return text != "" && math.IsNaN(ParseNumber(text)) }

// FormatNumber gives the shortest text for v, or "" for NaN.
func FormatNumber(v float64) string {
	if math.IsNaN(v) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// Key is the same for texts that differ only by case, spacing or Unicode form.
func Key(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFC.String(width.Fold.String(text))), " "))
}

// Index finds texts in a list by their Key.
type Index map[string]int

// NewIndex keeps the last place of each Key.
func NewIndex(texts []string) Index {
	index := make(Index, len(texts))
	for i, text := range texts {
		index[Key(text)] = i
	}
	return index
}

// Find gives the place of text, or -1.
func (x Index) Find(text string) int {
	if i, ok := x[Key(text)]; ok {
		return i
	}
	return -1
}

// FindBare gives the place of "cat" for "cat.". It is -1 for a text that does not end in a single full stop.
func (x Index) FindBare(text string) int {
	bare, stopped := strings.CutSuffix(Key(text), ".")
	if !stopped || bare == "" || strings.HasSuffix(bare, ".") {
		return -1
	}
	return x.Find(bare)
}

// Distinct gives the different values in natural order, each in its commonest spelling,
// and describes the spellings that it merged.
func Distinct(values []string) (kept, merged []string) {
	counts := map[string]int{}
	for _, value := range values {
		counts[norm.NFC.String(value)]++
	}
	spellings := map[string][]string{}
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		if key := Key(value); key != "" {
			spellings[key] = append(spellings[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(spellings)) {
		all := spellings[key]
		commonest := slices.MaxFunc(all, func(a, b string) int { return counts[a] - counts[b] })
		kept = append(kept, strings.TrimSpace(commonest))
		if len(all) > 1 {
			merged = append(merged, fmt.Sprintf("%q", all))
		}
	}
	sortNaturally(kept)
	return kept, merged
}

// sortNaturally sorts numbers by value, and other text alphabetically with runs of digits as numbers.
func sortNaturally(texts []string) {
	compare := collate.New(language.Und, collate.Numeric).CompareString
	if !slices.ContainsFunc(texts, IsWord) {
		compare = func(a, b string) int { return cmp.Compare(ParseNumber(a), ParseNumber(b)) }
	}
	slices.SortStableFunc(texts, compare)
}

// Same reports whether two texts have one Key.
func Same(a, b string) bool { return Key(a) == Key(b) }
