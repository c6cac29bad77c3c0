; The FFI at work: `tiny examples/tiny_vm/tour.lisp`.
(header "stdlib.h" "string.h" "time.h" "pthread.h")
(def c (fn (name) (symbol (load) name)))

; Numbers, strings, and a struct by value.
(print (string ((c "strchr") "key=value" 61)) (to_object ((c "div") 17 5)))

; A record passes for a pointer, and gets what C wrote.
(def now (record))
((c "clock_gettime") (c "CLOCK_REALTIME") now)
(print (< 0 (get (new "struct timespec" now) "tv_sec")))

; A callback, which yields from the middle of qsort while the collector runs.
(def numbers (new "int[3]" 3 1 2))
(def at (fn (pointer) (get (cast "const int *" pointer) 0)))
(def sorter (fiber (fn ()
  ((c "qsort") numbers 3 4 (fn (a b) (yield "compared") (- (at a) (at b))))
  nil)))
(def finish (fn () (collect) (if (sorter) (finish) (to_object numbers))))
(print (finish))

; A thread of C's calls back, and gets a value of the VM's through a handle.
(def message (new_handle "from another thread"))
(def thread (new "pthread_t[1]"))
((c "pthread_create") thread nil (fn (given) (collect) (print (from_handle given))) message)
((c "pthread_join") (get thread 0) nil)

; Mistakes are errors.
(print (failure (c "abs") 4294967296))
(print (failure get numbers 3))

; A finaliser.
(gc ((c "strdup") "freed") (fn (text) (print (string text)) ((c "free") text)))
(collect)
(print "end")
