package transcript

import "time"

// Kind says what an Event is, and which of its fields are set.
type Kind int

// The kinds of event.
const (
	// Person is Text that the person typed.
	Person Kind = iota + 1
	// Agent is Text that the agent said to the person, and Interim.
	Agent
	// Prose is Text whose speaker is unknown, as in a paste without labels.
	Prose
	// Reasoning is Text that the agent thought.
	Reasoning
	// Injected is Text that nobody in the conversation wrote: the client's
	// instructions, reminders, and Carryover's own briefs.
	Injected
	// ToolCall has Tool, CallID, the arguments as Text, and Command or Path
	// when the tool runs a command or concerns one file.
	ToolCall
	// ToolResult has the output as Text, Failed, Progress, and the Tool, CallID,
	// Command and Path of its call. Cursor records no results.
	ToolResult
	// FileEdit has the Path of a file that a tool changed with success, and
	// Change. It follows the call's result. A subagent's is marked Subagent.
	FileEdit
	// FileRead has the Path of a file that a tool read, and follows the
	// call's result.
	FileRead
	// Error is the client's own failure, such as a rate limit, as Text. A
	// tool's failure is a ToolResult.
	Error
	// TaskList has the agent's whole list in Tasks. It replaces earlier lists.
	TaskList
	// Compaction means that the client replaced the conversation so far with a
	// summary, which is Text where it can be read. Earlier usage is stale.
	Compaction
	// UsageReport has the client's own figure in Usage.
	UsageReport
	// Gap stands for the middle that a bounded read left out. Whatever was
	// open before it may have been finished in it. One that is marked Subagent
	// stands only for subagents' logs that were not read.
	Gap
	// Answer is the Text that the person picked or typed for the agent's Question.
	Answer
	// Plan is the Text of a plan that the person approved, and its Path if it has a file.
	Plan
	// Interrupt means that the person stopped the agent.
	Interrupt
	// PullRequest has as Text the address of one that the client links to the session.
	PullRequest
	// Damaged stands for a record that could not be read, as it is not valid JSON or is too large.
	Damaged
)

// Event is one thing that happened in a session.
type Event struct {
	Kind Kind
	// Time is that of the event's record or else of the last one that had a
	// time. It is zero where the format has none.
	Time time.Time
	// Position is where the event's record starts.
	Position Position
	// Line is the record's line from 1, or 0 when the lines before were not read.
	Line int
	// Branch is the git branch that the client last noted, if any.
	Branch string
	// Subagent marks what an agent did that this session started.
	Subagent bool
	// Rewound marks what a later record went back past. Only a Span that asks for it has such events.
	Rewound bool
	// Thread tells apart the turns that two terminals write into one log at once. It is the same for a
	// prompt and for what follows from it, and is 0 where that prompt is not known.
	Thread int

	// Text is valid UTF-8, with "\n" line ends, and no terminal escapes, NULs or
	// no-break spaces. It may share memory with its whole record: clone a
	// small part that you keep.
	Text     string
	Question string
	// Interim marks a message that the client says is not the last of its turn.
	Interim bool

	// Tool is the client's name for the tool.
	Tool, CallID string
	Command      string
	Failed       bool
	Progress     Progress

	// Path is absolute when the session's folder is known. See Relative.
	Path   string
	Change Change

	Tasks []Task
	Usage Usage
}

// Progress is how far a call had come when its result was written.
type Progress int

// The kinds of progress.
const (
	// Ended is a call that ran to its end, well or badly.
	Ended Progress = iota
	// Running is a command that goes on in the background. A second result may follow.
	Running
	// Stopped is a call that the person or the client refused or broke off.
	Stopped
	// Unreported is a command that a script ran without logging how it ended.
	Unreported
)

// Change is what an edit did to its file.
type Change string

// The changes. Written is a whole file, which may have existed before.
const (
	Written  Change = "written"
	Modified Change = "modified"
	Deleted  Change = "deleted"
)

// Task is an item of the agent's task list.
type Task struct {
	Text   string
	Status Status
}

// Status is how far a task has come.
type Status string

// The statuses.
const (
	Pending    Status = "pending"
	InProgress Status = "in_progress"
	Completed  Status = "completed"
	Cancelled  Status = "cancelled"
)

// Open reports whether the task is still to be done.
func (t Task) Open() bool { return t.Status == Pending || t.Status == InProgress }

// Usage is how full the context was, by the client's own account.
type Usage struct {
	// Tokens is 0 when the client gave only Percent.
	Tokens int
	// Window is the context's size, or 0 when the client does not record it.
	Window int
	// ModelWindow is the size that the model's name implies, or 0 when that leaves a doubt.
	ModelWindow int
	// Percent is set by clients that report a share of the window, from 0 to 100.
	Percent float64
}

// Position is a place in one transcript. It only grows as the session goes
// on, and may be stored. Zero is the start. OpenCode and VS Code add a result
// to its call, so there the two have one position.
type Position int64

// Span is the part of a transcript to read. The zero Span is all of it.
type Span struct {
	// From leaves out what came before: pass a stored Transcript.End. A
	// position past the end, as in a file that was replaced, counts as zero.
	From Position
	// Head and Tail, when either is set, bound the read to about that many
	// bytes at the start of the span and at its end, with a Gap between them.
	Head, Tail int64
	// Subagents adds the edits in the logs of the session's subagents, in order of time.
	Subagents bool
	// Rewound adds the branches that the session went back past.
	Rewound bool
}
