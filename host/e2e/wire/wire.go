// Package wire is a bare MCP client over stdio. It adds next to nothing to a
// measurement, and lets a test send what a real client never would.
package wire

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"time"
)

// patience ends a wait for a server that hangs.
const patience = 10 * time.Minute

// ErrGone means that the server's output has ended.
var ErrGone = errors.New("the server has gone")

// Client talks to one server, from one goroutine at a time.
type Client struct {
	Command *exec.Cmd
	// Stdin is the server's.
	Stdin io.WriteCloser

	lines  chan []byte
	lastID int
}

// Message is anything that the server writes.
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	} `json:"error"`
	// Raw is the whole line.
	Raw []byte `json:"-"`
}

// Start runs a server and says nothing to it.
func Start(command *exec.Cmd) (*Client, error) {
	stdin, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	c := &Client{Command: command, Stdin: stdin, lines: make(chan []byte, 1024)}
	go func() {
		defer close(c.lines)
		for reader := bufio.NewReaderSize(stdout, 64<<10); ; {
			line, err := reader.ReadBytes('\n')
			if err != nil {
				return
			}
			c.lines <- line
		}
	}()
	return c, nil
}

// Connect runs a server and shakes hands with it, as the client of that name.
func Connect(command *exec.Cmd, name string) (*Client, error) {
	c, err := Start(command)
	if err != nil {
		return nil, err
	}
	hello := fmt.Sprintf(`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":%q,"version":"1"}}`, name)
	if _, err = c.Request("initialize", json.RawMessage(hello)); err == nil {
		err = c.Send(`{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Send writes one line.
func (c *Client) Send(line string) error {
	if _, err := io.WriteString(c.Stdin, line+"\n"); err != nil {
		return fmt.Errorf("%w: %w", ErrGone, err)
	}
	return nil
}

// Next reads one message.
func (c *Client) Next() (Message, error) {
	select {
	case line, open := <-c.lines:
		if !open {
			return Message{}, ErrGone
		}
		message := Message{Raw: line}
		if err := json.Unmarshal(line, &message); err != nil {
			return message, fmt.Errorf("the server wrote %.200q: %w", line, err)
		}
		return message, nil
	case <-time.After(patience):
		return Message{}, errors.New("the server does not answer")
	}
}

// Request sends a request and returns its result, passing over other messages.
func (c *Client) Request(method string, params any) (json.RawMessage, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	c.lastID++
	err = c.Send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, encoded))
	for err == nil {
		var message Message
		if message, err = c.Next(); message.Method != "" || string(message.ID) != fmt.Sprint(c.lastID) {
			continue
		}
		if message.Error != nil {
			return nil, fmt.Errorf("%s: %s", method, message.Error.Message)
		}
		return message.Result, nil
	}
	return nil, err
}

// Args are a tool's arguments.
type Args map[string]any

// Call calls a tool and returns the text of its result. Failed work is an error.
func (c *Client) Call(tool string, arguments Args) (string, error) {
	raw, err := c.Request("tools/call", struct {
		Name      string `json:"name"`
		Arguments Args   `json:"arguments,omitzero"`
	}{tool, arguments})
	if err != nil {
		return "", err
	}
	var result struct {
		Content []struct{ Text string }
		IsError bool
	}
	if err := json.Unmarshal(raw, &result); err != nil || len(result.Content) == 0 {
		return "", fmt.Errorf("%s gave no text: %.200s", tool, raw)
	}
	if result.IsError {
		return "", fmt.Errorf("%s: %s", tool, result.Content[0].Text)
	}
	return result.Content[0].Text, nil
}

// Close ends the server's input and waits for it to exit, killing one that lingers.
func (c *Client) Close() error {
	_ = c.Stdin.Close() // it may be closed already
	lingering := time.AfterFunc(30*time.Second, func() { _ = c.Command.Process.Kill() })
	defer lingering.Stop()
	return c.Command.Wait()
}
