; dagscope: --target avr

target triple = "avr"

define void @copy_string(ptr %to, ptr %from) addrspace(1) {
entry:
  br label %loop
loop:
  %sink = phi ptr [ %to, %entry ], [ %sink.next, %loop ]
  %source = phi ptr [ %from, %entry ], [ %source.next, %loop ]
  %byte = load i8, ptr %source
  store i8 %byte, ptr %sink
  %source.next = getelementptr i8, ptr %source, i16 1
  %sink.next = getelementptr i8, ptr %sink, i16 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
