#include "model/layout.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

namespace gleaner::model {
namespace {

using abi::StepKind;

bool isJoinable(const Step& step) { return step.kind != StepKind::repeat && step.kind != StepKind::traced; }
bool isOfWords(const Step& step) { return step.kind == StepKind::pointer || step.kind == StepKind::maybePointer; }

bool contains(const std::vector<Step>& steps, StepKind kind) {
  return std::ranges::any_of(steps, [&](const Step& step) { return step.kind == kind || contains(step.body, kind); });
}

// Extends `last` if `next` carries on where it stops.
bool join(Step& last, const Step& next) {
  if (last.kind != next.kind || last.key != next.key || !isJoinable(last)) return false;
  if (last.stride != next.stride || next.offset != last.offset + last.count * last.stride) return false;
  last.count += next.count;
  return true;
}

Step repeated(const std::vector<Step>& body, std::uint64_t count, std::uint64_t stride) {
  if (body.size() == 1 && isJoinable(body.front())) {
    const Step& only = body.front();
    if (only.count * only.stride == stride) return {only.kind, only.offset, only.count * count, only.stride, only.key};
    if (only.count == 1 && isOfWords(only)) return {only.kind, only.offset, count, stride};
  }
  return {StepKind::repeat, 0, count, stride, 0, body};
}

void makeAmbiguous(Step& step) {
  if (step.kind == StepKind::pointer) step.kind = StepKind::maybePointer;
  for (Step& inner : step.body) makeAmbiguous(inner);
}

void writeSteps(std::string& text, const std::vector<Step>& steps) {
  text += '[';
  for (const Step& step : steps) {
    if (&step != &steps.front()) text += ' ';
    text += static_cast<char>(step.kind) + std::to_string(step.offset);
    const bool isOfBytes = !isOfWords(step) && step.kind != StepKind::repeat;
    if (step.count > 1 || isOfBytes) text += 'x' + std::to_string(step.count);
    if (step.count > 1 && !isOfBytes) text += '+' + std::to_string(step.stride);
    if (std::array<char, 2 * sizeof step.key> digits{}; step.key != 0)
      text.append(1, '#').append(digits.begin(), std::to_chars(digits.begin(), digits.end(), step.key, 16).ptr);
    if (step.kind == StepKind::repeat) writeSteps(text, step.body);
  }
  text += ']';
}

} // namespace

Layout Layout::numbers(std::uint64_t size) {
  Layout layout;
  layout.size_ = size;
  return layout;
}

Layout Layout::pointer() {
  Layout layout = numbers(abi::wordSize);
  layout.steps_.push_back({StepKind::pointer});
  return layout;
}

Layout Layout::storage(std::uint64_t size) {
  Layout layout = numbers(size);
  if (size > 0) layout.steps_.push_back({StepKind::bytes, 0, size, 1});
  layout.arrayEnd_ = size;
  return layout;
}

Layout Layout::keyed(StepKind kind, std::uint64_t size, abi::Key key) {
  Layout layout = numbers(size);
  if (size > 0) layout.steps_.push_back({kind, 0, size, 1, key});
  return layout;
}

Layout Layout::maybePointers(std::uint64_t size) {
  Layout layout = numbers(size);
  if (size >= abi::wordSize) layout.steps_.push_back({StepKind::maybePointer, 0, size / abi::wordSize});
  return layout;
}

bool Layout::has(StepKind kind) const { return contains(steps_, kind); }

void Layout::allowReuse(abi::Key key) {
  leadingKeys_.push_back(key);
  for (const abi::Key each : leadingKeys_) {
    std::erase_if(steps_, [&](const Step& step) { return step.offset == 0 && step.key == each; });
    if (size_ > 0) steps_.push_back({StepKind::numbers, 0, size_, 1, each});
  }
}

Layout Layout::arrayOf(const Layout& element, std::uint64_t count) {
  Layout layout = numbers(element.size_ * count);
  if (count > 0) layout.place(element, 0, count);
  layout.arrayEnd_ = layout.size_;
  return layout;
}

void Layout::append(Step step) {
  if (steps_.empty() || !join(steps_.back(), step)) steps_.push_back(std::move(step));
}

void Layout::place(const Layout& member, std::uint64_t offset, std::uint64_t count) {
  if (member.arrayEnd_)
    arrayEnd_ = std::max(arrayEnd_.value_or(0), offset + (count - 1) * member.size_ + *member.arrayEnd_);
  hasTraceInUnion = hasTraceInUnion || member.hasTraceInUnion;
  if (offset == 0) leadingKeys_.insert(leadingKeys_.end(), member.leadingKeys_.begin(), member.leadingKeys_.end());
  if (member.steps_.empty()) return;
  for (Step step : count == 1 ? member.steps_ : std::vector{repeated(member.steps_, count, member.size_)}) {
    step.offset += offset;
    append(std::move(step));
  }
}

void Layout::placeInUnion(const Layout& member) {
  arrayEnd_ = std::max(arrayEnd_, member.arrayEnd_);
  hasTraceInUnion = hasTraceInUnion || member.hasTraceInUnion;
  for (Step step : member.steps_) {
    makeAmbiguous(step);
    if (!std::ranges::contains(steps_, step)) steps_.push_back(std::move(step));
  }
}

void Layout::dropShortStorage() {
  std::erase_if(steps_, [&](const Step& step) {
    return (step.kind == StepKind::bytes || step.kind == StepKind::numbers) &&
           step.count < std::min(abi::wordSize, size_);
  });
}

std::string writeDescriptor(const Layout& element, const Request& request, std::string_view names) {
  std::string text;
  if (request.isArray || element.endsInArray()) text += static_cast<char>(abi::Flag::endPointer);
  if (request.container) text += static_cast<char>(abi::Flag::container);
  if (request.arrayOperator) text += static_cast<char>(abi::Flag::arrayOperator);
  if (request.nothrow) text += static_cast<char>(abi::Flag::nothrow);
  if (request.malloc) text += static_cast<char>(abi::Flag::malloc);
  if (request.boehm) text += static_cast<char>(abi::Flag::boehm);
  if (request.boehmNew) text += static_cast<char>(abi::Flag::boehmNew);
  if (text.empty()) text = "-";
  // A structure of nothing but zero-length arrays has size 0.
  text += ' ' + std::to_string(std::max<std::uint64_t>(element.size(), 1)) + ' ' + std::to_string(request.cookie) + ' ';
  writeSteps(text, element.steps());
  text += ' ';
  text += names;
  return text;
}

} // namespace gleaner::model
