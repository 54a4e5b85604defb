package blocks

// The limits of one request.
const (
	maxChildren = 100
	maxBlocks   = 1000
	maxLevels   = 3
	// maxBytes leaves room under Notion's 500 KB for what surrounds the blocks.
	maxBytes = 480_000
)

// Page is the Parent of the document's own top level.
const Page = 0

// Step is one request, which appends blocks to a parent.
type Step struct {
	// Parent is Page, or a number that an earlier step opened.
	Parent int
	// Offset is how many children the plan has given the parent before.
	Offset int
	Blocks []Block
	// Opens numbers, by their index, those of Blocks that later steps append to.
	Opens map[int]int
}

// Plan divides a document into requests, to be sent in order. The first leaves
// reserve bytes free, which may be up to 200,000.
//
// Notion's reply names only a request's top blocks, so only those are ever sent
// incomplete. The rest of their children follow in later steps.
func Plan(document []Block, reserve int) []Step {
	var steps []Step
	parents := []Step{{Parent: Page, Blocks: document}}
	for i := 0; i < len(parents); i++ {
		for left := parents[i]; len(left.Blocks) > 0; reserve = 0 {
			step := Step{Parent: left.Parent, Offset: left.Offset, Opens: map[int]int{}}
			room := weight{blocks: maxBlocks, bytes: maxBytes - reserve}
			for _, block := range left.Blocks[:min(len(left.Blocks), maxChildren)] {
				sent, cost := sendable(block, weight{maxBlocks, maxBytes})
				if cost.exceeds(room) {
					if len(step.Blocks) > 0 {
						break
					}
					sent, cost = sendable(block, room)
				}
				if count := len(sent.Children); count < len(block.Children) {
					step.Opens[len(step.Blocks)] = len(parents)
					parents = append(parents, Step{Parent: len(parents), Offset: count, Blocks: block.Children[count:]})
				}
				step.Blocks = append(step.Blocks, sent)
				room = weight{blocks: room.blocks - cost.blocks, bytes: room.bytes - cost.bytes}
			}
			steps = append(steps, step)
			left.Offset, left.Blocks = left.Offset+len(step.Blocks), left.Blocks[len(step.Blocks):]
		}
	}
	return steps
}

// weight is what blocks take of a request.
type weight struct{ blocks, bytes int }

func (w weight) plus(other weight) weight {
	return weight{w.blocks + other.blocks, w.bytes + other.bytes}
}

func (w weight) exceeds(room weight) bool { return w.blocks > room.blocks || w.bytes > room.bytes }

// sendable returns block with as many of its children as fit the room.
func sendable(block Block, room weight) (Block, weight) {
	cost, count := ownWeight(block), 0
	for _, child := range block.Children[:min(len(block.Children), maxChildren)] {
		childCost, ok := wholeWeight(child, maxLevels-1)
		if !ok || cost.plus(childCost).exceeds(room) {
			break
		}
		cost, count = cost.plus(childCost), count+1
	}
	block.Children = block.Children[:count]
	return block, cost
}

// wholeWeight weighs a block with all that is in it, if that can be sent in so many levels.
func wholeWeight(block Block, levels int) (weight, bool) {
	if levels == 0 || len(block.Children) > maxChildren {
		return weight{}, false
	}
	cost := ownWeight(block)
	for _, child := range block.Children {
		childCost, ok := wholeWeight(child, levels-1)
		if !ok {
			return weight{}, false
		}
		cost = cost.plus(childCost)
	}
	return cost, true
}

func ownWeight(block Block) weight { return weight{1, block.ownSize() + len(`,"children":[],`)} }
