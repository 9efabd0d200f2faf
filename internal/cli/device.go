package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/pretext/pretext/engine"
	"github.com/pretext/pretext/internal/backend/cuda"
	"github.com/pretext/pretext/internal/recipe"
	"github.com/pretext/pretext/internal/rundir"
	"github.com/pretext/pretext/run"
)

// deviceFlags are those of whatever computes.
type deviceFlags struct {
	device   engine.Device
	command  *cobra.Command
	resolved bool
}

func (f *deviceFlags) addTo(c *cobra.Command) {
	f.command = c
	c.Flags().StringVar(&f.device.Kind, "device", "auto", "where networks run: auto, cpu or cuda")
	c.Flags().IntVar(&f.device.Threads, "threads", 0, "the most threads to use (default: one for each core)")
	c.Flags().StringVar(&f.device.Kernels, "kernels", "auto", "the CPU's kernel set: auto, avx512, avx2, neon or go")
	if f.runsNetworks() {
		c.Flags().StringVar(&f.device.Precision, "precision", "",
			"of matrix products: auto, bfloat16, tf32 or float32 "+
				"(default: auto for training; otherwise float32, or tf32 on a GPU)")
	}
}

func (f *deviceFlags) runsNetworks() bool {
	return !slices.Contains([]string{"import", "inspect", "probe", "independence", "deficiency"}, f.command.Name())
}

// resolve chooses the device. It says so if that is a GPU, or if a GPU is passed over.
func (f *deviceFlags) resolve() (engine.Device, error) {
	if f.resolved {
		return f.device, nil
	}
	asked, device := f.device, f.device
	switch {
	case !slices.Contains([]string{"auto", "cpu", "cuda"}, asked.Kind):
		return device, usageError{fmt.Errorf("there is no device %q; use auto, cpu or cuda", asked.Kind)}
	case asked.Threads < 0:
		return device, usageError{fmt.Errorf("--threads is %d; it must be at least 1", asked.Threads)}
	}
	device.Kind = "cpu"
	device, err := device.Resolve()
	if err != nil {
		return device, usageError{err}
	}
	log := f.command.ErrOrStderr()
	noNetworks := !f.runsNetworks()
	if asked.Kind == "cuda" || asked.Kind == "auto" && asked.Kernels == "auto" && !noNetworks {
		switch gpu, err := openGPU(log, asked.Precision); {
		case err != nil && asked.Kind == "cuda":
			return device, fmt.Errorf("%w, or use --device cpu", err)
		case errors.Is(err, cuda.ErrAbsent):
		case err != nil:
			fmt.Fprintf(log, "Networks run on the CPU, because %v.\n", err)
		case noNetworks:
			fmt.Fprintln(log, "This command has no network to run on the GPU, and uses the CPU.")
		default:
			device.Kind = "cuda"
			fmt.Fprintf(log, "Networks run on the %s, with CUDA.\n", gpu.Name())
		}
	}
	if asked.Precision == "bfloat16" {
		sayIfNoBFloat16(log, device)
	}
	f.device, f.resolved = withPrecision(device, asked.Precision), true
	return f.device, nil
}

// withPrecision gives a resolved device a valid precision, or what it has in its place.
func withPrecision(device engine.Device, precision string) engine.Device {
	device.Precision = precision
	device, _ = device.Resolve() // a GPU that fails in this precision fails again when a network is compiled
	return device
}

func sayIfNoBFloat16(log io.Writer, device engine.Device) {
	if device = withPrecision(device, "bfloat16"); device.Precision != "bfloat16" {
		fmt.Fprintf(log, "There is no bfloat16 on %v, so products are in %s.\n", device, device.Precision)
	}
}

func openGPU(log io.Writer, precision string) (*cuda.GPU, error) {
	slow := time.AfterFunc(3*time.Second, func() {
		fmt.Fprintln(log, "Starting the GPU. The first time, its driver compiles the kernels.")
	})
	defer slow.Stop()
	return cuda.Open(cuda.Precision(precision))
}

// open opens a run on the device.
func (f *deviceFlags) open(dir string) (*run.Run, error) {
	device, err := f.resolve()
	if err != nil {
		return nil, err
	}
	return run.Open(dir, device)
}

// openStored is open for a command that needs the run's task and network themselves.
func (f *deviceFlags) openStored(dir string) (*rundir.Run, error) {
	device, err := f.resolve()
	if err != nil {
		return nil, err
	}
	return rundir.Folder(dir).Open(device, recipe.Own{})
}
