# Reshapes, groups and sorts the records.
[.[] | . as $record | .tags[] | {tag: ., score: $record.score, words: ($record.text | split(" ") | map(ascii_upcase))}]
| group_by(.tag)
| map({tag: .[0].tag, best: (sort_by(.score) | last), words: (map(.words[]) | unique | length)})
