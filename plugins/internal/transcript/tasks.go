package transcript

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// maxTasks keeps a list that only ever grows from making reading quadratic.
// Finished tasks go first.
const maxTasks = 200

type numberedTask struct {
	id string
	Task
}

// taskOf reads an item of any client's list. Its status is empty if it names none.
func taskOf(item gjson.Result) numberedTask {
	text := cmp.Or(item.Str, firstString(item, "subject", "content", "step", "task_description", "title", "description"))
	task := numberedTask{id: strings.Clone(item.Get("id").String()), Task: Task{Text: clean(strings.Clone(text))}}
	switch strings.ToLower(item.Get("status").Str) {
	case "":
		if item.Get("completed").Bool() {
			task.Status = Completed
		}
	case "in_progress", "in-progress":
		task.Status = InProgress
	case "completed", "done":
		task.Status = Completed
	case "cancelled", "canceled", "deleted":
		task.Status = Cancelled
	default:
		task.Status = Pending
	}
	return task
}

// replaceTasks returns what to do when a call that sends a whole list succeeds.
func (s *stream) replaceTasks(list gjson.Result) func(string) {
	if !list.IsArray() {
		return nil
	}
	return func(string) {
		s.tasks, s.tasksAdded = nil, 0
		each(list, func(item gjson.Result) { s.putTask(s.numbered(taskOf(item))) })
		s.emitTasks()
	}
}

// numbered gives a new task the next number, unless it has an id.
func (s *stream) numbered(task numberedTask) numberedTask {
	s.tasksAdded++
	task.id = cmp.Or(task.id, strconv.Itoa(s.tasksAdded))
	return task
}

// putTask changes the fields that are set of the task with that id, or adds it.
func (s *stream) putTask(task numberedTask) {
	if i := slices.IndexFunc(s.tasks, func(t numberedTask) bool { return t.id == task.id }); i >= 0 {
		s.tasks[i].Task = Task{Text: cmp.Or(task.Text, s.tasks[i].Text), Status: cmp.Or(task.Status, s.tasks[i].Status)}
		return
	}
	if task.Text == "" {
		return
	}
	if len(s.tasks) >= maxTasks {
		oldest := max(slices.IndexFunc(s.tasks, func(t numberedTask) bool { return !t.Open() }), 0)
		s.tasks = slices.Delete(s.tasks, oldest, oldest+1)
	}
	task.Status = cmp.Or(task.Status, Pending)
	s.tasks = append(s.tasks, task)
}

func (s *stream) emitTasks() {
	tasks := make([]Task, len(s.tasks))
	for i, task := range s.tasks {
		tasks[i] = task.Task
	}
	s.emit(Event{Kind: TaskList, Tasks: tasks})
}
