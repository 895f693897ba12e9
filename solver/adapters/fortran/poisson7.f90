! poisson7 for Fortran 2018. Compile this file with your program and link libpoisson7.
!
! The names and the rules are those of poisson7.h: calls that take a solver are collective unless
! marked local, and give every rank the same `error`, which is p7_ok or one of the statuses below.
! Arrays lie on the host unless `memory` is p7_memory_device. The calls that end in _at take
! addresses instead of arrays, and so cannot check their sizes.
module poisson7
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private

  integer, parameter, public :: p7_ok = 0, p7_error = 1, p7_bad_input = 2, p7_not_converged = 3, &
                                p7_out_of_memory = 4, p7_stopped = 5
  integer, parameter, public :: p7_memory_host = 0, p7_memory_device = 1
  integer, parameter, public :: p7_dirichlet = 0, p7_neumann = 1, p7_periodic = 2, p7_wall = 3

  ! `handle` is the object of the C interface. Copies of a variable refer to the same object.
  type, public :: p7_settings
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t), private :: serial = 0
  end type

  type, public :: p7_solver
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int64_t), private :: serial = 0
  end type

  type, bind(c), public :: p7_summary
    integer(c_int64_t) :: unknowns = 0, nonzeros = 0, iterations = 0
    integer(c_int) :: levels = 0
    real(c_double) :: relative_residual = 0, operator_complexity = 0
    real(c_double) :: setup_seconds = 0, solve_seconds = 0
    integer(c_int64_t) :: arena_bytes = 0, peak_bytes = 0
    integer(c_int) :: memory = 0 ! where the solver computes
  end type

  ! `parts` are the ranks along each axis, x fastest. p7_faces gives a boundary of two kinds.
  type, bind(c), public :: p7_grid
    integer(c_int64_t) :: cells(3) = 1
    integer(c_int) :: parts(3) = 1
    real(c_double) :: weight(3) = 1
    integer(c_int) :: boundary(3) = p7_dirichlet
  end type

  type, bind(c), public :: p7_box
    integer(c_int64_t) :: first(3) = 0, size(3) = 0
  end type

  public :: p7_faces, p7_solver_box, p7_solver_set_grid
  public :: p7_settings_set, p7_settings_message, p7_settings_destroy
  public :: p7_solver_create, p7_solver_destroy, p7_solver_message, p7_solver_query
  public :: p7_solver_set_csr, p7_solver_set_csr_at, p7_solver_set_block_size
  public :: p7_solver_set_coordinates, p7_solver_set_near_null
  public :: p7_solver_setup, p7_solver_solve, p7_solver_solve_at, p7_solver_apply

  interface p7_solver_set_csr
    module procedure set_csr_32, set_csr_64
  end interface

  integer(c_int), parameter :: log_warning = 1
  integer(c_int), parameter :: in_all = 0, for_each_row = 1, for_each_node = 2

  ! The serial numbers of the objects that exist. By them a copy knows that its object is gone.
  integer(c_int64_t), allocatable :: living(:)
  integer(c_int64_t) :: last_serial = 0

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_settings_create() bind(c, name="p7_settings_create")
      import
    end function
    integer(c_int) function c_settings_set(settings, name, text) bind(c, name="p7_settings_set")
      import
      type(c_ptr), value :: settings
      character(kind=c_char), intent(in) :: name(*), text(*)
    end function
    type(c_ptr) function c_settings_message(settings) bind(c, name="p7_settings_message")
      import
      type(c_ptr), value :: settings
    end function
    subroutine c_settings_destroy(settings) bind(c, name="p7_settings_destroy")
      import
      type(c_ptr), value :: settings
    end subroutine
    integer(c_int) function c_create(comm, settings, log, user, solver) &
      bind(c, name="p7_solver_create_fortran")
      import
      integer(c_int64_t), value :: comm
      type(c_ptr), value :: settings, user
      type(c_funptr), value :: log
      type(c_ptr), intent(out) :: solver
    end function
    subroutine c_destroy(solver) bind(c, name="p7_solver_destroy")
      import
      type(c_ptr), value :: solver
    end subroutine
    type(c_ptr) function c_message(solver) bind(c, name="p7_solver_message")
      import
      type(c_ptr), value :: solver
    end function
    subroutine c_query(solver, summary) bind(c, name="p7_solver_query")
      import
      type(c_ptr), value :: solver
      type(p7_summary), intent(out) :: summary
    end subroutine
    subroutine c_check_length(solver, name, length, count, extent) &
      bind(c, name="p7_solver_check_length")
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: length, count
      integer(c_int), value :: extent
    end subroutine
    integer(c_int) function c_set_csr(solver, memory, rows, row_start, column, values, bytes, &
                                      base, reuse) bind(c, name="p7_solver_set_indexed_csr")
      import
      type(c_ptr), value :: solver, row_start, column, values
      integer(c_int), value :: memory, bytes, base
      integer(c_int64_t), value :: rows
      logical(c_bool), value :: reuse
    end function
    type(c_ptr) function c_placement(solver) bind(c, name="p7_solver_placement")
      import
      type(c_ptr), value :: solver
    end function
    type(p7_box) function c_grid_box(grid, rank) bind(c, name="p7_grid_box")
      import
      type(p7_grid), intent(in) :: grid
      integer(c_int), value :: rank
    end function
    integer(c_int) function c_set_grid(solver, grid, widths, k, shift, reuse) &
      bind(c, name="p7_solver_set_grid")
      import
      type(c_ptr), value :: solver, k, shift
      type(p7_grid), intent(in) :: grid
      type(c_ptr), intent(in) :: widths(3)
      logical(c_bool), value :: reuse
    end function
    integer(c_int) function c_set_block_size(solver, rows) bind(c, name="p7_solver_set_block_size")
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: rows
    end function
    integer(c_int) function c_set_coordinates(solver, memory, dimensions, coordinates) &
      bind(c, name="p7_solver_set_coordinates")
      import
      type(c_ptr), value :: solver, coordinates
      integer(c_int), value :: memory, dimensions
    end function
    integer(c_int) function c_set_near_null(solver, memory, modes, vectors) &
      bind(c, name="p7_solver_set_near_null")
      import
      type(c_ptr), value :: solver, vectors
      integer(c_int), value :: memory, modes
    end function
    integer(c_int) function c_setup(solver) bind(c, name="p7_solver_setup")
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function c_solve(solver, memory, b, x) bind(c, name="p7_solver_solve")
      import
      type(c_ptr), value :: solver, b, x
      integer(c_int), value :: memory
    end function
    integer(c_int) function c_apply(solver, memory, r, z) bind(c, name="p7_solver_apply")
      import
      type(c_ptr), value :: solver, r, z
      integer(c_int), value :: memory
    end function
  end interface

contains

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end function

  integer(c_int) function given_or(given, otherwise)
    integer, intent(in), optional :: given
    integer, intent(in) :: otherwise
    given_or = int(otherwise, c_int)
    if (present(given)) given_or = int(given, c_int)
  end function

  subroutine enrol(serial)
    integer(c_int64_t), intent(out) :: serial
    !$omp critical (p7_living)
    if (.not. allocated(living)) allocate (living(0))
    last_serial = last_serial + 1
    serial = last_serial
    living = [living, serial]
    !$omp end critical (p7_living)
  end subroutine

  subroutine strike(serial)
    integer(c_int64_t), intent(in) :: serial
    !$omp critical (p7_living)
    if (allocated(living)) living = pack(living, living /= serial)
    !$omp end critical (p7_living)
  end subroutine

  logical function lives(serial)
    integer(c_int64_t), intent(in) :: serial
    !$omp critical (p7_living)
    lives = allocated(living)
    if (lives) lives = any(living == serial)
    !$omp end critical (p7_living)
  end function

  ! A solver that was never created, or has been destroyed, is bad input.
  logical function exists(solver, error)
    type(p7_solver), intent(in) :: solver
    integer, intent(out) :: error
    exists = lives(solver%serial)
    error = p7_bad_input
  end function

  ! Makes the next call fail if the array is too short. One of assumed size has a negative length.
  subroutine check_length(solver, name, length, count, extent)
    type(p7_solver), intent(in) :: solver
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: length, count
    integer(c_int), intent(in) :: extent
    if (length < 0) return
    if (lives(solver%serial)) &
      call c_check_length(solver%handle, name//c_null_char, length, count, extent)
  end subroutine

  ! The address of an array of `count` numbers for each row or node.
  type(c_ptr) function checked(solver, name, array, count, extent)
    type(p7_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(in), target :: array(..)
    integer, intent(in) :: count
    integer(c_int), intent(in) :: extent
    call check_length(solver, name, size(array, kind=c_int64_t), int(count, c_int64_t), extent)
    checked = c_loc(array)
  end function

  ! The two log functions. In place of an address, `unit` holds the number of a unit.
  subroutine print_line(unit, level, line) bind(c, name="")
    type(c_ptr), value :: unit, line
    integer(c_int), value :: level
    write (transfer(unit, 0_c_intptr_t), "(3a)") "poisson7: ", &
      repeat("warning: ", merge(1, 0, level == log_warning)), from_c(line)
  end subroutine

  subroutine print_warning(unit, level, line) bind(c, name="")
    type(c_ptr), value :: unit, line
    integer(c_int), value :: level
    if (level == log_warning) call print_line(unit, level, line)
  end subroutine

  ! Local. Names and values are those of the program's long options.
  subroutine p7_settings_set(settings, name, text, error)
    type(p7_settings), intent(inout) :: settings
    character(*), intent(in) :: name, text
    integer, intent(out) :: error
    if (.not. lives(settings%serial)) then
      settings = p7_settings(c_settings_create())
      if (c_associated(settings%handle)) call enrol(settings%serial)
    end if
    error = c_settings_set(settings%handle, trim(name)//c_null_char, &
                           trim(adjustl(text))//c_null_char)
  end subroutine

  ! Local.
  function p7_settings_message(settings) result(text)
    type(p7_settings), intent(in) :: settings
    character(:), allocatable :: text
    text = "there are no settings: none were set, they were destroyed or the host is out of memory"
    if (lives(settings%serial)) text = from_c(c_settings_message(settings%handle))
  end function

  ! Local.
  subroutine p7_settings_destroy(settings)
    type(p7_settings), intent(inout) :: settings
    if (lives(settings%serial)) call c_settings_destroy(settings%handle)
    call strike(settings%serial)
    settings%handle = c_null_ptr
  end subroutine

  ! With mpi_f08, pass comm%mpi_val. Rank 0 writes warnings to the error unit, or else all of the
  ! solver's lines to `log_unit`.
  subroutine p7_solver_create(solver, comm, error, settings, log_unit)
    type(p7_solver), intent(out) :: solver
    integer, intent(in) :: comm
    integer, intent(out) :: error
    type(p7_settings), intent(in), optional :: settings
    integer, intent(in), optional :: log_unit
    type(p7_settings) :: chosen
    type(c_funptr) :: log
    integer(c_intptr_t) :: unit
    if (present(settings)) chosen = settings
    error = p7_bad_input
    if (chosen%serial /= 0) then
      if (.not. lives(chosen%serial)) return
    end if
    log = c_funloc(print_warning)
    if (present(log_unit)) log = c_funloc(print_line)
    unit = given_or(log_unit, int(error_unit))
    error = c_create(int(comm, c_int64_t), chosen%handle, log, transfer(unit, c_null_ptr), &
                     solver%handle)
    if (c_associated(solver%handle)) call enrol(solver%serial)
  end subroutine

  subroutine p7_solver_destroy(solver)
    type(p7_solver), intent(inout) :: solver
    if (lives(solver%serial)) call c_destroy(solver%handle)
    call strike(solver%serial)
    solver%handle = c_null_ptr
  end subroutine

  ! Local: why the last call failed.
  function p7_solver_message(solver) result(text)
    type(p7_solver), intent(in) :: solver
    character(:), allocatable :: text
    text = "there is no solver: it was destroyed or never created. Creating one needs a running "// &
           "MPI, a valid communicator, settings that are not destroyed, and memory"
    if (lives(solver%serial)) text = from_c(c_message(solver%handle))
  end function

  ! Local: the outcome of the last set-up and solve.
  subroutine p7_solver_query(solver, summary)
    type(p7_solver), intent(in) :: solver
    type(p7_summary), intent(out) :: summary
    if (lives(solver%serial)) call c_query(solver%handle, summary)
  end subroutine

  ! Copies this rank's rows. Columns are global. They and row_start count from `base`, by default 1,
  ! and have `index_bytes` bytes, 4 or 8. `reuse` says that only the values have changed.
  subroutine p7_solver_set_csr_at(solver, rows, row_start, column, values, index_bytes, error, &
                                  memory, base, reuse)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: rows, index_bytes
    type(c_ptr), intent(in) :: row_start, column, values
    integer, intent(out) :: error
    integer, intent(in), optional :: memory, base
    logical, intent(in), optional :: reuse
    logical(c_bool) :: reuses
    reuses = .false.
    if (present(reuse)) reuses = logical(reuse, c_bool)
    if (exists(solver, error)) &
      error = c_set_csr(solver%handle, given_or(memory, p7_memory_host), int(rows, c_int64_t), &
                        row_start, column, values, int(index_bytes, c_int), given_or(base, 1), &
                        reuses)
  end subroutine

  ! Whether the number of entries can be read from row_start, which must then lie on the host.
  logical function can_count(solver, rows, starts, memory)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: rows
    integer(c_int64_t), intent(in) :: starts
    integer, intent(in), optional :: memory
    if (rows > 0) call check_length(solver, "row_start", starts, rows + 1_c_int64_t, in_all)
    can_count = rows > 0 .and. starts > rows
    if (given_or(memory, p7_memory_host) /= p7_memory_host) can_count = .false.
  end function

  subroutine check_entries(solver, last_start, base, columns, values)
    type(p7_solver), intent(in) :: solver
    integer(c_int64_t), intent(in) :: last_start, columns, values
    integer, intent(in), optional :: base
    call check_length(solver, "column", columns, last_start - given_or(base, 1), in_all)
    call check_length(solver, "values", values, last_start - given_or(base, 1), in_all)
  end subroutine

  subroutine set_csr_32(solver, rows, row_start, column, values, error, memory, base, reuse)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: rows
    integer(c_int32_t), intent(in), contiguous, target :: row_start(:), column(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(out) :: error
    integer, intent(in), optional :: memory, base
    logical, intent(in), optional :: reuse
    if (can_count(solver, rows, size(row_start, kind=c_int64_t), memory)) &
      call check_entries(solver, int(row_start(rows + 1), c_int64_t), base, &
                         size(column, kind=c_int64_t), size(values, kind=c_int64_t))
    call p7_solver_set_csr_at(solver, rows, c_loc(row_start), c_loc(column), c_loc(values), 4, &
                              error, memory, base, reuse)
  end subroutine

  subroutine set_csr_64(solver, rows, row_start, column, values, error, memory, base, reuse)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: rows
    integer(c_int64_t), intent(in), contiguous, target :: row_start(:), column(:)
    real(c_double), intent(in), contiguous, target :: values(:)
    integer, intent(out) :: error
    integer, intent(in), optional :: memory, base
    logical, intent(in), optional :: reuse
    if (can_count(solver, rows, size(row_start, kind=c_int64_t), memory)) &
      call check_entries(solver, int(row_start(rows + 1), c_int64_t), base, &
                         size(column, kind=c_int64_t), size(values, kind=c_int64_t))
    call p7_solver_set_csr_at(solver, rows, c_loc(row_start), c_loc(column), c_loc(values), 8, &
                              error, memory, base, reuse)
  end subroutine

  integer(c_int) function p7_faces(low, high)
    integer, intent(in) :: low, high
    p7_faces = int(low + 4*ieor(low, high), c_int)
  end function

  ! Local. The cells that this rank holds; `first` counts from 1.
  type(p7_box) function p7_solver_box(solver, grid) result(box)
    type(p7_solver), intent(in) :: solver
    type(p7_grid), intent(in) :: grid
    integer(c_int), pointer :: rank
    box = p7_box()
    if (.not. lives(solver%serial)) return
    call c_f_pointer(c_placement(solver%handle), rank)
    box = c_grid_box(grid, rank)
    box%first = box%first + 1
  end function

  ! The address of an optional array of `count` numbers. An empty one gets an address too.
  type(c_ptr) function if_given(solver, name, array, count)
    type(p7_solver), intent(in) :: solver
    character(*), intent(in) :: name
    real(c_double), intent(in), optional, target :: array(..)
    integer(c_int64_t), intent(in) :: count
    if_given = c_null_ptr
    if (.not. present(array)) return
    call check_length(solver, name, size(array, kind=c_int64_t), count, in_all)
    if_given = solver%handle
    if (size(array) /= 0) if_given = c_loc(array)
  end function

  ! k and shift hold this rank's box, and the widths whole axes. The widths lie on the host.
  subroutine p7_solver_set_grid(solver, grid, error, k, shift, width_x, width_y, width_z)
    type(p7_solver), intent(in) :: solver
    type(p7_grid), intent(in) :: grid
    integer, intent(out) :: error
    real(c_double), intent(in), optional, contiguous, target :: k(..), shift(..)
    real(c_double), intent(in), optional, contiguous, target :: width_x(..), width_y(..), width_z(..)
    type(p7_box) :: box
    type(c_ptr) :: widths(3), fields(2)
    if (.not. exists(solver, error)) return
    box = p7_solver_box(solver, grid)
    widths(1) = if_given(solver, "width_x", width_x, grid%cells(1))
    widths(2) = if_given(solver, "width_y", width_y, grid%cells(2))
    widths(3) = if_given(solver, "width_z", width_z, grid%cells(3))
    fields(1) = if_given(solver, "k", k, product(box%size))
    fields(2) = if_given(solver, "shift", shift, product(box%size))
    error = c_set_grid(solver%handle, grid, widths, fields(1), fields(2), .false._c_bool)
  end subroutine

  ! This and the next two follow p7_solver_set_csr.
  subroutine p7_solver_set_block_size(solver, block_size, error)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: block_size
    integer, intent(out) :: error
    if (exists(solver, error)) error = c_set_block_size(solver%handle, int(block_size, c_int))
  end subroutine

  subroutine p7_solver_set_coordinates(solver, dimensions, coordinates, error, memory)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: dimensions
    real(c_double), intent(in), contiguous, target :: coordinates(..) ! (dimensions, nodes)
    integer, intent(out) :: error
    integer, intent(in), optional :: memory
    if (exists(solver, error)) &
      error = c_set_coordinates(solver%handle, given_or(memory, p7_memory_host), &
                                int(dimensions, c_int), &
                                checked(solver, "coordinates", coordinates, dimensions, &
                                        for_each_node))
  end subroutine

  subroutine p7_solver_set_near_null(solver, modes, vectors, error, memory)
    type(p7_solver), intent(in) :: solver
    integer, intent(in) :: modes
    real(c_double), intent(in), contiguous, target :: vectors(..) ! (rows, modes)
    integer, intent(out) :: error
    integer, intent(in), optional :: memory
    if (exists(solver, error)) &
      error = c_set_near_null(solver%handle, given_or(memory, p7_memory_host), int(modes, c_int), &
                              checked(solver, "vectors", vectors, modes, for_each_row))
  end subroutine

  subroutine p7_solver_setup(solver, error)
    type(p7_solver), intent(in) :: solver
    integer, intent(out) :: error
    if (exists(solver, error)) error = c_setup(solver%handle)
  end subroutine

  ! x holds the first guess on entry.
  subroutine p7_solver_solve_at(solver, b, x, error, memory)
    type(p7_solver), intent(in) :: solver
    type(c_ptr), intent(in) :: b, x
    integer, intent(out) :: error
    integer, intent(in), optional :: memory
    if (exists(solver, error)) &
      error = c_solve(solver%handle, given_or(memory, p7_memory_host), b, x)
  end subroutine

  subroutine p7_solver_solve(solver, b, x, error, memory)
    type(p7_solver), intent(in) :: solver
    real(c_double), intent(in), contiguous, target :: b(..)
    real(c_double), intent(inout), contiguous, target :: x(..)
    integer, intent(out) :: error
    integer, intent(in), optional :: memory
    call p7_solver_solve_at(solver, checked(solver, "b", b, 1, for_each_row), &
                            checked(solver, "x", x, 1, for_each_row), error, memory)
  end subroutine

  ! z = M r: one use of the preconditioner.
  subroutine p7_solver_apply(solver, r, z, error, memory)
    type(p7_solver), intent(in) :: solver
    real(c_double), intent(in), contiguous, target :: r(..)
    real(c_double), intent(inout), contiguous, target :: z(..)
    integer, intent(out) :: error
    integer, intent(in), optional :: memory
    if (exists(solver, error)) &
      error = c_apply(solver%handle, given_or(memory, p7_memory_host), &
                      checked(solver, "r", r, 1, for_each_row), &
                      checked(solver, "z", z, 1, for_each_row))
  end subroutine
end module
