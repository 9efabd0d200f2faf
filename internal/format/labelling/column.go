package labelling

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pretext/pretext/internal/format/spelling"
	"github.com/pretext/pretext/internal/format/table"
)

// Column is a column of a table that holds labels.
type Column struct {
	Table *table.Table
	Index int
	// Kind is as in NewTarget.
	Kind string
	// Known are classes from elsewhere, such as the names of folders.
	Known []string
	// Literal is set for a file that pretext wrote, in which a sample with no label has an empty cell.
	Literal bool
}

// Read gives the labels, with "" for none, and with numbers in their plain form so that 1 and 1.0 are one class.
// Its notes and its error are clauses about a file that the caller names.
func (c Column) Read() (labels, notes []string, err error) {
	if c.Table.Rules == table.Format1 {
		labels, err = c.plainNumbers(c.Table.Column(c.Index))
		return labels, nil, err
	}
	labels = c.Table.Written(c.Index)
	hasLists := slices.ContainsFunc(labels, startsList)
	notes, someAreClasses := c.clearMissing(labels)
	for i, cell := range labels {
		labels[i] = unwrapList(Unquote(cell))
	}
	if c.Kind != Number && (someAreClasses || c.areKnown(labels)) {
		return labels, notes, nil
	}
	if !hasLists {
		notes = append(notes, c.noteDecimalCodes(labels)...)
		if labels, err = c.plainNumbers(labels); err != nil {
			return nil, nil, err
		}
	}
	if !slices.ContainsFunc(labels, spelling.IsWord) {
		return labels, notes, nil
	}
	notes = append(notes, mergeFullStops(labels)...)
	if c.Kind == Class {
		return labels, notes, nil
	}
	doubts, err := c.checkSingle(labels)
	return labels, append(notes, doubts...), err
}

// areKnown reports whether every label is a known class, so that it stays as it is written.
func (c Column) areKnown(labels []string) bool {
	known := map[string]bool{"": true}
	for _, class := range c.Known {
		known[class] = true
	}
	return !slices.ContainsFunc(labels, func(label string) bool { return !known[label] })
}

// Unquote drops the apostrophe that keeps a spreadsheet from taking text such as +ve for a formula.
func Unquote(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsAny(cell[1:2], "=+-@") {
		return cell[1:]
	}
	return cell
}

// plainNumbers rewrites the cells if they are numbers. Codes such as 007, and classes such as 1.10, stay as they are.
func (c Column) plainNumbers(cells []string) ([]string, error) {
	numbers, err := c.Table.Numbers(c.Index)
	switch {
	case err == nil:
	case c.Kind == Class, c.Kind == "" && areClassNames(cells, err):
		return cells, nil
	default:
		return nil, err
	}
	if c.Kind == Class && c.Table.Rules == table.Current && slices.ContainsFunc(cells, isFractional) {
		return cells, nil
	}
	for i, v := range numbers {
		if strings.Trim(cells[i], "0123456789") != "" {
			cells[i] = spelling.FormatNumber(v)
		}
	}
	return cells, nil
}

// areClassNames tells the names of classes from amounts with a stray word among them, given why they are not numbers.
func areClassNames(cells []string, notNumbers error) bool {
	words, ok := errors.AsType[*table.NotNumberError](notNumbers)
	hasDecimals := func(cell string) bool { return strings.ContainsAny(cell, ".,") }
	return ok && (!words.Stray || !slices.ContainsFunc(cells, hasDecimals))
}

// noteDecimalCodes points out labels such as 1.1 and 1.10, which are about to become one number.
func (c Column) noteDecimalCodes(cells []string) []string {
	if c.Kind != "" || slices.ContainsFunc(cells, spelling.IsWord) {
		return nil
	}
	spelt := map[float64]string{}
	for _, cell := range cells {
		if !isFractional(cell) {
			continue
		}
		v := spelling.ParseNumber(cell)
		if other, seen := spelt[v]; seen && other != cell {
			return []string{fmt.Sprintf("the labels %s and %s are one number; if they are codes, add --target class",
				other, cell)}
		}
		spelt[v] = cell
	}
	return nil
}

// mergeFullStops makes one class of "cat" and "cat.", which files that were joined may have.
func mergeFullStops(labels []string) (notes []string) {
	classes, _ := spelling.Distinct(labels)
	index := spelling.NewIndex(classes)
	for _, class := range classes {
		if bare := index.FindBare(class); bare >= 0 {
			notes = append(notes, fmt.Sprintf("the label %q is taken for %q", class, classes[bare]))
		}
	}
	if len(notes) == 0 {
		return nil
	}
	for i, label := range labels {
		if bare := index.FindBare(label); bare >= 0 {
			labels[i] = classes[bare]
		}
	}
	return notes
}
