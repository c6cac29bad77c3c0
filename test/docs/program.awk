# Prints one program of a Markdown page: of the C++ blocks that have a main(), the one numbered
# `wanted`, from 1. A compiler's errors will name the page's own lines.
/^```/ {
  if (is_cpp && block ~ /\nint main\(/ && ++found == wanted) printf "%s", block
  is_cpp = $0 == "```cpp"
  block = "#line " (NR + 1) " \"" FILENAME "\"\n"
  next
}

{ block = block $0 "\n" }

END {
  if (found < wanted) {
    print FILENAME " has no program " wanted > "/dev/stderr"
    exit 1
  }
}
