/* A tiny library with one of everything that a digest is made from. It is never run. */

.macro function name, binding=globl
    .\binding "\name"
    .type "\name", @function
"\name":
.endm

.text
function entry
    xor %ebp, %ebp
    call with_fp
    hlt

function __with_fp, weak
function with_fp
    .cfi_startproc
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    call undescribed
    .cfi_remember_state
    pop %rbp
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_restore_state
    nop
    .cfi_endproc
    .size with_fp, . - with_fp

function _ZN4shop6BasketIiE5totalEv
    .cfi_startproc
    .cfi_personality 0x1b, undescribed
    nop
    .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06 /* CFA = [fp - 8] */
    nop
    .cfi_escape 0x0f, 5, 0x77, 0x10, 0x06, 0x23, 8 /* CFA = [sp + 16] + 8 */
    nop
    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22 /* a PLT's */
    nop
    .cfi_undefined %rip
    nop
    .cfi_endproc

function _RNvCs1_4shop5total, local
    .cfi_startproc
    .cfi_signal_frame
    nop
    .cfi_endproc

function undescribed, local
    push %rbx
    sub $32, %rsp
1:  call without_size
    test %eax, %eax
    jne 1b
    add $32, %rsp
    pop %rbx
    ret
    .size undescribed, . - undescribed

function without_size, local
    push %rbp
    mov %rsp, %rbp
    and $-16, %rsp
    call *%rax
    leave
label:
    ret

function with_switch, local
    push %rbp
    lea start_thread(%rip), %rbp
    jmp *%rax
    call never_returns
    nopl (%rax)
function never_returns, local
    ud2

start_thread:
    syscall
    test %eax, %eax
    jnz 1f
    xor %ebp, %ebp
    call *%r9
    hlt
1:  ret

    nop
return_from_signal:
    mov $15, %rax
    syscall

function last, local
    ret

go_text:
    .fill 32, 1, 0x90
go_visitor:
    push %rbp
    mov %rsp, %rbp
    call *%rax
    mov 8(%rsp), %rdi
    mov 8(%rdi), %rsi
    pop %rbp
    ret
go_end:

function after_go, local
    .cfi_startproc
    ret
    .cfi_endproc

.data
.globl gHotSpotVMStructs
gHotSpotVMStructs:
    .quad 0

/* runtime._func of Go 1.20. */
.macro go_function name, sp_table, flags
    .long 0, \name - go_names, 0, 0, \sp_table - go_values, 0, 0, 0, 0, 0
    .byte 0, \flags, 0, 0
.endm

.section .gopclntab, "aw"
go_table:
    .long 0xfffffff1, 0x08010000
    .quad 4, 0, 0, go_names - go_table, 0, 0, go_values - go_table, go_functions - go_table
go_functions:
    .long 0, 1f - go_functions, 8, 2f - go_functions, 24, 3f - go_functions
    .long go_visitor - go_text, 4f - go_functions, go_end - go_text, 0
1:  go_function go_names, go_frame, 1
2:  go_function go_main, go_frame, 0
3:  go_function go_main, go_frame, 2
4:  go_function go_calls_c, go_visitor_frame, 2
go_names:
    .asciz "_rt0_amd64_linux"
go_main:
    .asciz "main.main"
go_calls_c:
    .asciz "runtime.asmcgocall"
go_values:
    .byte 0
go_frame:
    .byte 2, 4, 0x80, 2, 8, 0xff, 1, 4, 0
go_visitor_frame:
    .byte 2, 1, 16, 15, 15, 1, 0

/* runtime.moduledata: the table, six slices, and three words before the start of the code. */
.section .go.module, "aw"
    .quad go_table
    .rept 5
    .quad 0, 1, 1
    .endr
    .quad 0, 5, 5, 0, 0, 0, go_text

.section .note.GNU-stack, ""
