package cli

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/pretext/pretext/internal/fixture"
)

var release = flag.Bool("release", false, "add this build's promises to testdata/released.list")

// Every line of the file was released, and stays true. A line is never removed from it.
func TestWhatWasReleasedIsStillThere(t *testing.T) {
	const list = "testdata/released.list"
	now := slices.Concat(flagPromises(), codePromises(t))
	released := strings.Split(strings.TrimSpace(fixture.Get(t, list)), "\n")
	if *release {
		released = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(append(released, now...)))), func(line string) bool { return line == "" })
		fixture.Put(t, list, strings.Join(released, "\n")+"\n")
	}
	for _, promise := range released {
		if !slices.Contains(now, promise) {
			t.Errorf("this was released and is gone: %s", promise)
		}
	}
}

func flagPromises() (all []string) {
	for _, c := range withSubcommands(new(app).root()) {
		c.Flags().VisitAll(func(f *pflag.Flag) { all = append(all, c.CommandPath()+" --"+f.Name) })
	}
	return all
}

// codePromises are the public packages' exported names, with their types, and every package's JSON keys.
func codePromises(t *testing.T) (all []string) {
	checkout := os.DirFS("../..")
	fixture.Check(t, fs.WalkDir(checkout, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(n ast.Node) bool {
			if field, ok := n.(*ast.Field); ok && field.Tag != nil {
				if key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ","); key != "" && key != "-" {
					all = append(all, "json "+key)
				}
			}
			return true
		})
		if isPublic(name) && ast.FileExports(file) {
			for _, declaration := range file.Decls {
				for _, promise := range exported(declaration) {
					all = append(all, path.Dir(name)+": "+promise)
				}
			}
		}
		return nil
	}))
	return all
}

func isPublic(file string) bool { return !slices.Contains(strings.Split(file, "/"), "internal") }

func exported(declaration ast.Decl) (all []string) {
	if f, ok := declaration.(*ast.FuncDecl); ok {
		receiver := ""
		if f.Recv != nil {
			if receiver = types.ExprString(f.Recv.List[0].Type) + "."; !ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				return nil
			}
		}
		return []string{receiver + f.Name.Name + signature(f.Type.Params) + signature(f.Type.Results)}
	}
	for _, spec := range declaration.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				all = append(all, name.Name)
			}
		case *ast.TypeSpec:
			structure, ok := spec.Type.(*ast.StructType)
			if !ok {
				all = append(all, spec.Name.Name+" "+types.ExprString(spec.Type))
				continue
			}
			all = append(all, spec.Name.Name+" struct")
			for _, field := range structure.Fields.List {
				if len(field.Names) == 0 {
					all = append(all, spec.Name.Name+" embeds "+types.ExprString(field.Type))
				}
				for _, name := range field.Names {
					all = append(all, spec.Name.Name+"."+name.Name+" "+types.ExprString(field.Type))
				}
			}
		}
	}
	return all
}

// signature leaves out the names, which are no promise.
func signature(list *ast.FieldList) string {
	if list == nil {
		return ""
	}
	var each []string
	for _, field := range list.List {
		each = append(each, slices.Repeat([]string{types.ExprString(field.Type)}, max(1, len(field.Names)))...)
	}
	return "(" + strings.Join(each, ", ") + ")"
}
