package process

import (
	"context"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
)

// child is go-plugin's runner. The default one would hand the plugin the
// host's stdin, which is the MCP stream; this one gives it a pipe that ends
// when the host does.
type child struct {
	cmd          *exec.Cmd
	stdin        io.WriteCloser
	stdout       head // read only after the exit
	output       *output
	handshake    *io.PipeReader
	handshakeEnd *io.PipeWriter

	kill   context.CancelFunc
	exited chan struct{}
}

func newChild(program string, log hclog.Logger) *child {
	life, kill := context.WithCancel(context.Background())
	c := &child{cmd: exec.CommandContext(life, program), output: &output{log: log}, kill: kill, exited: make(chan struct{})}
	c.handshake, c.handshakeEnd = io.Pipe()
	c.cmd.Stdout = io.MultiWriter(&c.stdout, c.handshakeEnd)
	c.cmd.Stderr = c.output.newStream()
	// Never the workspace: nothing may be loaded from it by a relative name.
	c.cmd.Dir = socketParent()
	// A grandchild may keep the pipes open after the plugin has gone.
	c.cmd.WaitDelay = 200 * time.Millisecond
	dieWithParent(c.cmd)
	return c
}

func (c *child) Start(context.Context) (err error) {
	if c.stdin, err = c.cmd.StdinPipe(); err != nil {
		return err
	}
	if err := c.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = c.cmd.Wait() // the status is read from ProcessState
		c.output.flush()
		_ = c.handshakeEnd.Close()
		close(c.exited)
	}()
	return nil
}

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

func (c *child) Kill(context.Context) error {
	c.kill()
	if c.cmd.Process != nil {
		_ = c.handshake.Close() // go-plugin may have stopped reading
		<-c.exited
	}
	return nil
}

func (c *child) ID() string {
	if c.cmd.Process == nil {
		return ""
	}
	return strconv.Itoa(c.cmd.Process.Pid)
}

func (c *child) Name() string                    { return c.cmd.Path }
func (c *child) Diagnose(context.Context) string { return "" }
func (c *child) Stdout() io.ReadCloser           { return c.handshake }
func (c *child) Stderr() io.ReadCloser           { return io.NopCloser(strings.NewReader("")) }

func (c *child) PluginToHost(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}

func (c *child) exitReason() string { return c.cmd.ProcessState.String() + c.output.ending() }

// head keeps the start of a stream, for error messages.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 400-len(*h))]...)
	return len(p), nil
}
