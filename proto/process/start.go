package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/connectivity"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Options describes a plugin to start.
type Options struct {
	Program string
	// Env is the plugin's whole environment.
	Env []string
	// Timeout bounds the handshake.
	Timeout time.Duration
	// Log receives what the plugin prints, line by line.
	Log hclog.Logger
}

// Process is a running plugin.
type Process struct {
	pb.PluginClient
	client *plugin.Client
	child  *child
}

// Start runs a plugin and connects to it. Its error says what the program did
// wrong, and the fix. The context bounds only the start.
func Start(ctx context.Context, options Options) (*Process, error) {
	if err := refusedBySandbox(); err != nil {
		return nil, err
	}
	socketDir, err := makeSocketFolder()
	if err != nil {
		return nil, err
	}
	// The socket serves one connection, so it goes at once, and only a kill
	// during the start can leave it behind.
	defer os.RemoveAll(socketDir)

	c := newChild(options.Program, options.Log)
	client := plugin.NewClient(&plugin.ClientConfig{
		HandshakeConfig:  handshake,
		Plugins:          plugin.PluginSet{serviceName: service{}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		GRPCDialOptions:  []grpc.DialOption{grpc.WithStaticConnWindowSize(window), grpc.WithStaticStreamWindowSize(window)},
		SkipHostEnv:      true,
		StartTimeout:     options.Timeout,
		Logger:           hclog.NewNullLogger(),
		SyncStdout:       c.output.newStream(),
		SyncStderr:       c.output.newStream(),
		// Windows uses loopback TCP, which every local user can reach.
		AutoMTLS: runtime.GOOS == "windows",
		// go-plugin makes a folder in there, which stays unused: it would lengthen the socket's path.
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketDir},
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, _ string) (runner.Runner, error) {
			c.cmd.Env = slices.Concat(options.Env, template.Env, []string{plugin.EnvUnixSocketDir + "=" + socketDir})
			return c, nil
		},
	})

	connected := context.AfterFunc(ctx, c.kill)
	rpc, err := connect(ctx, client, options.Timeout)
	connected()
	if err != nil {
		_ = c.Kill(ctx)
		client.Kill()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, c.explain(err, options.Timeout)
	}
	return &Process{PluginClient: rpc, client: client, child: c}, nil
}

func connect(ctx context.Context, client *plugin.Client, timeout time.Duration) (pb.PluginClient, error) {
	protocol, err := client.Client()
	if err != nil {
		return nil, err
	}
	// The socket must stay until gRPC has dialled, which it mostly has by now.
	conn := protocol.(*plugin.GRPCClient).Conn
	rpc := pb.NewPluginClient(conn)
	if conn.GetState() != connectivity.Ready {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		_, err = rpc.Describe(ctx, &pb.DescribeRequest{})
	}
	return rpc, err
}

// explain turns a failed start into its cause and fix.
func (c *child) explain(err error, timeout time.Duration) error {
	if c.cmd.Process == nil {
		if errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("its program %s is missing; install it again", c.cmd.Path)
		}
		return fmt.Errorf("it cannot be run (%w); check that it is executable and built for this system", err)
	}
	line, _, _ := strings.Cut(strings.ToValidUTF8(string(c.stdout), ""), "\n")
	parts := strings.Split(strings.TrimSpace(line), "|")
	switch {
	case len(parts) >= 4 && parts[1] != strconv.Itoa(ProtocolVersion):
		return fmt.Errorf("it speaks plugin protocol version %s and this Carryover speaks version %d; update the older of the two", parts[1], ProtocolVersion)
	case len(parts) >= 4:
		return fmt.Errorf("it did not answer after the handshake (%w%s); rebuild it with the current SDK", err, c.output.ending())
	case strings.Contains(c.output.ending(), "listen unix") && strings.Contains(c.output.ending(), syscall.EPERM.Error()):
		return ErrSandbox
	case len(c.stdout) > 0:
		return fmt.Errorf("it printed %.80q on stdout before the handshake; make it print to stderr", line)
	case strings.Contains(err.Error(), "timeout"):
		return fmt.Errorf("it hung (no handshake within %s%s); make it call sdk.Serve before any slow work", timeout, c.output.ending())
	default:
		return fmt.Errorf("it exited before the handshake (%s); run %s by hand to see why, or install it again", c.exitReason(), c.cmd.Path)
	}
}

// Exited is closed when the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.child.exited }

// ExitReason gives the exit status and the end of what the plugin printed, or
// its panic. Call it only after Exited.
func (p *Process) ExitReason() string { return p.child.exitReason() }

// PID is the process's id.
func (p *Process) PID() int { return p.child.cmd.Process.Pid }

// Stop asks the plugin to exit, kills it if it does not, and returns when it is gone.
func (p *Process) Stop() {
	_ = p.child.stdin.Close() // already closed if the process has exited
	select {
	case <-p.child.exited:
	case <-time.After(exitGrace + 300*time.Millisecond):
	}
	p.Kill()
}

// Kill ends the plugin at once, and returns when it is gone.
func (p *Process) Kill() {
	_ = p.child.Kill(context.Background())
	p.client.Kill()
}
