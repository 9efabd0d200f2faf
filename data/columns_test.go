package data

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"testing"
)

// rawRows gives each row's values before they are scaled.
func rawRows(s *Set) [][]float32 {
	rows := make([][]float32, s.Len())
	for i := range rows {
		rows[i] = make([]float32, s.RawShape()[0])
		s.Raw(i, rows[i])
	}
	return rows
}

const visits = "day,zip,mass\n13/01/2024,01234,2\n01/02/2024 12:00,98765,4\n,01234,6\n"

func TestDatesAreTimeAndCodesAreNoAmounts(t *testing.T) {
	s := mustOpen(t, fileWith(t, "t.csv", visits), Options{})
	wantPrinted(t, columnRoles(s), "[numeric categorical numeric]")
	wantPrinted(t, rawRows(s), "[[0 0 2] [19.5 1 4] [NaN 0 6]]")

	// The run keeps the day from which it counts, and the order of day and month.
	later := fileWith(t, "new.csv", "day,zip,mass\n02/01/2024,1234,1\n")
	wantPrinted(t, rawRows(mustOpen(t, later, Options{Layout: storedLayout(t, s)})), "[[-11 0 1]]")

	unclear := mustOpen(t, later, Options{})
	wantPrinted(t, columnRoles(unclear), "[ignored categorical numeric]")
	wantNote(t, unclear, `ambiguous date "02/01/2024"`)

	months := mustOpen(t, fileWith(t, "t.csv", "month,shop\n01,007\n12,120\n"), Options{})
	wantPrinted(t, columnRoles(months), "[numeric categorical]")
}

func TestAFinalFullStopMakesNoNewCategory(t *testing.T) {
	path := fileWith(t, "t.csv", "island,mass\nDream,1\nSt. Kilda,2\ndream.,3\nMisc.,4\n")
	s := mustOpen(t, path, Options{})
	wantPrinted(t, s.Layout().Columns[0].Categories, "[Dream Misc. St. Kilda]")
	wantPrinted(t, rawRows(s), "[[0 1] [2 2] [0 3] [1 4]]")
	wantNote(t, s, `"dream." is taken for "Dream"`)

	later := fileWith(t, "new.csv", "island,mass\nSt. Kilda.,5\nDream...,6\n")
	wantPrinted(t, rawRows(mustOpen(t, later, Options{Layout: storedLayout(t, s)})), "[[2 5] [NaN 6]]")

	released := mustOpen(t, path, Options{Format: 1})
	wantPrinted(t, rawRows(released), "[[0 1] [3 2] [1 3] [2 4]]")
	wantPrinted(t, rawRows(mustOpen(t, later, Options{Layout: storedLayout(t, released)})), "[[NaN 5] [NaN 6]]")
}

func TestReleasedRunsReadColumnsAsTheyDid(t *testing.T) {
	path := fileWith(t, "t.csv", "day,zip,region\n2024-01-13,01234,NA\n2024-02-01,98765,EU\n")
	s := mustOpen(t, path, Options{Format: 1, LabelColumn: "region"})
	for _, s := range []*Set{s, mustOpen(t, path, Options{Layout: storedLayout(t, s)})} {
		wantPrinted(t, columnRoles(s), "[categorical numeric label]")
		wantPrinted(t, fmt.Sprint(rawRows(s), namesAndLabels(s)), "[[0 1234] [1 98765]] [0= 1=EU]")
	}
	wantPrinted(t, namesAndLabels(mustOpen(t, path, Options{LabelColumn: "region"})), "[0=NA 1=EU]")
}

func TestGzippedFiles(t *testing.T) {
	packed := func(name, content string) string {
		var file bytes.Buffer
		packer := gzip.NewWriter(&file)
		if _, err := packer.Write([]byte(content)); err != nil || packer.Close() != nil {
			t.Fatal("cannot pack the file")
		}
		return fileWith(t, name, file.String())
	}
	s := mustOpen(t, packed("t.csv.gz", visits), Options{Labels: packed("l.json.gz", `["a", "b", "a"]`)})
	wantPrinted(t, fmt.Sprint(rawRows(s), namesAndLabels(s)), "[[0 0 2] [19.5 1 4] [NaN 0 6]] [0=a 1=b 2=a]")
	wantPrinted(t, mustOpen(t, packed("t.txt.gz", "go go on\n"), Options{}).Layout().Words, "[go on]")
	wantRefusal(t, packed("t.tar.gz", visits), Options{}, "is an archive")
}

func TestTableOfSentences(t *testing.T) {
	const reviews = "text,label\n\"good, good film\",pos\nbad film,neg\nno good,\n"
	s := mustOpen(t, fileWith(t, "t.csv", reviews), Options{})
	wantPrinted(t, fmt.Sprint(s.Layout().Kind, s.Layout().Words, namesAndLabels(s)),
		"text[good film bad no] [0=pos 1=neg 2=]")
	for name, content := range map[string]string{"new.csv": "id,text\n7,bad film\n", "new.txt": "bad film\n"} {
		later := mustOpen(t, fileWith(t, name, content), Options{Layout: storedLayout(t, s)})
		if later.Digest(0) != s.Digest(1) {
			t.Errorf("%s is read as %v", name, sampleOf(later, 0))
		}
	}

	headless := fileWith(t, "t.tsv", "this film is very good\tpos\nthat one is very bad\tneg\n")
	wantPrinted(t, namesAndLabels(mustOpen(t, headless, Options{LabelColumn: "2"})), "[0=pos 1=neg]")

	lines := fileWith(t, "t.txt", "no good\nbad film\n")
	wantPrinted(t, namesAndLabels(mustOpen(t, lines, Options{Labels: fileWith(t, "l.csv", reviews)})), "[0= 1=neg]")
}
