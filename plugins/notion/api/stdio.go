package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// stopGrace is how long a server gets to exit once its input has ended.
const stopGrace = 500 * time.Millisecond

// stdioServer is an MCP server that is asked one thing at a time. mcp-go's
// client would link its server's schema validator too, whose initialisation
// would slow every start of this plugin for a route that few use.
type stdioServer struct {
	cmd    *exec.Cmd
	input  io.WriteCloser
	output *json.Decoder
	kill   func()
	lastID int
}

type rpcMessage struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params,omitempty"`
}

// startStdio returns a server that is initialised. Its stderr, which may hold
// the token, is discarded.
func startStdio(ctx context.Context, command []string, dir string, env []string) (*stdioServer, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, env
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &stdioServer{cmd: cmd, input: input, output: json.NewDecoder(output), kill: func() {
		// Closing the pipes ends a server that runs under a launcher, and our wait for it.
		_, _, _ = input.Close(), output.Close(), cmd.Process.Kill()
	}}
	err = s.call(ctx, "initialize", map[string]any{
		"protocolVersion": "2025-06-18", "capabilities": struct{}{}, "clientInfo": map[string]string{"name": "carryover", "version": "1"},
	}, &struct{}{})
	if err == nil {
		err = json.NewEncoder(input).Encode(rpcMessage{Version: "2.0", Method: "notifications/initialized"})
	}
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("%w (%s)", err, cmd.ProcessState)
	}
	return s, nil
}

// call kills the server if ctx ends first, so that the request cannot be sent later.
func (s *stdioServer) call(ctx context.Context, method string, params, result any) error {
	defer context.AfterFunc(ctx, s.kill)()
	s.lastID++
	err := json.NewEncoder(s.input).Encode(rpcMessage{"2.0", s.lastID, method, params})
	for err == nil {
		var reply struct {
			ID, Result json.RawMessage
			Method     string
			Error      *struct{ Message string }
		}
		switch err = s.output.Decode(&reply); {
		case err != nil || reply.Method != "" || string(reply.ID) != fmt.Sprint(s.lastID):
		case reply.Error != nil:
			return errors.New(reply.Error.Message)
		default:
			return json.Unmarshal(reply.Result, result)
		}
	}
	if ctx.Err() != nil {
		return errors.New("it did not answer in time")
	}
	return fmt.Errorf("it stopped answering: %w", err)
}

func (s *stdioServer) stop() {
	_ = s.input.Close() // it may be closed already
	defer time.AfterFunc(stopGrace, s.kill).Stop()
	_ = s.cmd.Wait() // the status is in ProcessState
}
