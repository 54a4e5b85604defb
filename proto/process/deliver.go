package process

import (
	"context"
	"errors"
	"io"

	pb "github.com/carryover/carryover/proto/carryover/v1"
)

// Attempt runs the host's side of one delivery, and returns the event that
// holds the receipt or the failure. save must make a checkpoint durable.
func (p *Process) Attempt(ctx context.Context, start *pb.DeliverRequest_Start, save func([]byte) error) (*pb.DeliverEvent, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := p.Deliver(ctx)
	if err != nil {
		return nil, err
	}
	request := &pb.DeliverRequest{Request: &pb.DeliverRequest_Start_{Start: start}}
	for {
		// After io.EOF the stream's real fault comes from Recv.
		if err := stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		event, err := stream.Recv()
		if err != nil || event.GetReceipt() != nil || event.GetFailure() != nil {
			return event, err
		}
		if err := save(event.GetCheckpoint()); err != nil {
			return nil, err
		}
		request = &pb.DeliverRequest{Request: &pb.DeliverRequest_CheckpointSaved_{CheckpointSaved: &pb.DeliverRequest_CheckpointSaved{}}}
	}
}
