#compdef git-maka maka-inspect
#description set up Maka, and run its replicated stores

# It reads the programs' -h, so it knows what they know.
local program=${${service:-git-maka}/#(maka|git)(#e)/git-maka} before="${words[2,CURRENT-1]}" line name
local -a command choices match mbegin mend

for line in ${(f)"$($program -h | sed -nE '/^commands:$/,/^$/s/^  ([a-z-]+( [a-z-]+)?)  +/\1:/p')"}; do
    name=${line%%:*}
    if [[ "$before " == "$name "* ]]; then
        command=(${=name})
    elif [[ -z $before && $name == *" "* ]]; then
        choices+=(${name% *})
    elif [[ -z $before ]]; then
        choices+=($line)
    elif [[ $name == "$before "* ]]; then
        choices+=(${line#* })
    fi
done

if [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($program $command -h | sed -nE '/^  -/{s/  +([^ -])/:\1/;s/^  (-. \[ )?(--[a-z0-9-]+)[^:]*/\2/p;}')"})
    _describe -t options option choices
elif (( $#choices )); then
    choices=(${(u)choices})
    _describe -t commands command choices
else
    _files
fi
