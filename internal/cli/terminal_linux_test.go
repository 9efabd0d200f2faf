package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pretext/pretext/internal/fixture"
)

// onTerminal gives all that pretext writes to a new pseudo-terminal under NO_COLOR. It interrupts the command once
// that has shown the words, if there are any.
func onTerminal(t *testing.T, until string, args ...string) string {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("there are no pseudo-terminals:", err)
	}
	defer func() { _ = screen.Close() }() // it is only read
	fixture.Check(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	fixture.Check(t, err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	fixture.Check(t, err)
	command := exec.CommandContext(t.Context(), "pretext", args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "NO_COLOR=1", "TERM=xterm-256color"), terminal, terminal
	fixture.Check(t, command.Start())
	fixture.Check(t, terminal.Close())
	var shown []byte
	for block := make([]byte, 4096); ; {
		n, err := screen.Read(block)
		if shown = append(shown, block[:n]...); err != nil { // the command has ended
			_ = command.Wait() // what it showed tells how
			return string(shown)
		}
		if until != "" && strings.Contains(string(shown), until) {
			until = ""
			fixture.Check(t, command.Process.Signal(os.Interrupt))
		}
	}
}

func TestNoColourReachesATerminal(t *testing.T) {
	table, run := fixture.Table(t, 40, fixture.Class), t.TempDir()
	train := []string{"train", table, "--label-column", "y", "--set", "model.widths=8", "--threads", "1", "--overwrite", "--out", run, "--steps"}
	for _, c := range []struct{ shown, want string }{
		{onTerminal(t, " left", append(train, "1000000")...), "% |"}, // the bar
		{onTerminal(t, "", append(train, "2")...), "Wrote"},
		{onTerminal(t, "", "eval", run, "--only", "probe", "--threads", "1"), "accuracy"},
		{onTerminal(t, "", "eval", "--nothing"), "unknown flag"},
		{onTerminal(t, "", "--help"), "Examples"},
	} {
		if !strings.Contains(c.shown, c.want) || strings.Contains(c.shown, "\x1b") {
			t.Errorf("got %q, want %q and no escape", c.shown, c.want)
		}
	}
}
