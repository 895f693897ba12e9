! Calls all of the module on a chain of springs, whose solution is known. Each rank prints the
! checks that it has passed. The arguments are a setting's name and its value.
program fortran_client
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: output_unit
  use mpi_f08
  use poisson7
  implicit none

  integer, parameter :: n = 120
  integer(c_int32_t), allocatable, target :: start(:), column(:)
  real(c_double), allocatable, target :: values(:), b(:), x(:), exact(:)
  real(c_double), allocatable :: grid(:, :)
  integer :: rank, ranks, rows, before, lack, error, checks = 0
  character(32) :: name, text
  type(MPI_Comm) :: reversed
  type(p7_settings) :: settings, stale_settings
  type(p7_solver) :: solver, stale
  type(p7_summary) :: summary

  call p7_solver_create(solver, MPI_COMM_WORLD%mpi_val, error)
  call expect_failure("before MPI", p7_bad_input, "a running MPI")
  call p7_solver_setup(solver, error)
  call expect_failure("no solver", p7_bad_input, "there is no solver")

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed)
  call MPI_Comm_rank(reversed, rank)
  call MPI_Comm_size(reversed, ranks)
  call assemble()

  call p7_settings_set(settings, "toll", "1", error)
  call expect("setting", error == p7_bad_input .and. &
              p7_settings_message(settings) == "unknown setting 'toll'; the nearest is tol")
  call p7_settings_set(settings, "tol   ", "  1e-12 ", error)
  call expect("blanks", error == p7_ok .and. len(p7_settings_message(settings)) == 0)
  call p7_settings_set(settings, "coarse-rows", "10", error)
  call p7_settings_set(settings, "restart", "7", error)
  call p7_settings_set(settings, "share-gpu", "true", error)
  call get_command_argument(1, name)
  call get_command_argument(2, text)
  call p7_settings_set(settings, name, text, error)
  call p7_solver_create(solver, reversed%mpi_val, error, settings, log_unit=int(output_unit))
  call expect("create", error == p7_ok)

  call p7_solver_set_csr(solver, rows, start, column, values, error)
  call expect_solution("32 bits", 1)
  call p7_solver_query(solver, summary)
  call expect("summary", summary%unknowns == n .and. summary%nonzeros == 3*n - 2 .and. &
              summary%levels > 1 .and. summary%iterations > 0 .and. &
              summary%relative_residual <= 1e-12_c_double .and. summary%operator_complexity > 1 &
              .and. summary%peak_bytes > 0 .and. summary%arena_bytes > summary%peak_bytes .and. &
              summary%memory == merge(p7_memory_device, p7_memory_host, text == "cuda"))
  call p7_solver_set_csr(solver, rows, start, column, 4*values, error, reuse=.true.)
  call expect_solution("new values", 4)
  call p7_solver_set_csr(solver, rows, int(start, c_int64_t), int(column, c_int64_t), values, error)
  call expect_solution("64 bits", 1)
  call p7_solver_set_csr(solver, rows, start - 1_c_int32_t, column - 1_c_int32_t, values, error, &
                         base=0)
  call expect_solution("from zero", 1)

  ! On the CPU, device memory is the host's.
  call p7_solver_set_csr_at(solver, rows, c_loc(start), c_loc(column), c_loc(values), 4, error, &
                            memory=merge(p7_memory_host, p7_memory_device, text == "cuda"))
  x = 0
  if (error == p7_ok) call p7_solver_solve_at(solver, c_loc(b), c_loc(x), error)
  call expect("addresses", error == p7_ok .and. all(abs(x - exact) < 1e-6_c_double))
  allocate (grid(2, rows/2), source=0.0_c_double)
  call p7_solver_solve(solver, b, grid, error)
  call expect("two dimensions", all(abs(reshape(grid, [rows]) - exact) < 1e-6_c_double))
  grid = reshape([(0, 7, lack=1, rows)], [2, rows])
  call p7_solver_solve(solver, b, grid(1, :), error)
  call expect("strided", all(abs(grid(1, :) - exact) < 1e-6_c_double) .and. all(grid(2, :) == 7))
  x = 0
  call solve_with_assumed_size(b, x)
  call expect("assumed size", error == p7_ok .and. all(abs(x - exact) < 1e-6_c_double))
  call p7_solver_apply(solver, b, x, error)
  call expect("cycle", error == p7_ok .and. all(x > 0))

  ! One rank alone gives an array that is too short.
  lack = merge(1, 0, rank == 0)
  x = 3
  call p7_solver_solve(solver, b, x(:rows - lack), error)
  call expect_failure("short x", p7_bad_input, "on rank 0, x has")
  call p7_solver_apply(solver, b(:rows - lack), x, error)
  call expect_failure("short r", p7_bad_input, "on rank 0, r has")
  call expect("untouched", all(x == 3))
  call p7_solver_set_coordinates(solver, 2, exact(:rows - lack), error)
  call expect_failure("short coordinates", p7_bad_input, "coordinates has")
  call p7_solver_set_near_null(solver, 2, [b, exact(:rows - lack)], error)
  call expect_failure("short modes", p7_bad_input, "vectors has")
  call p7_solver_solve_at(solver, c_null_ptr, c_loc(x), error)
  call expect_failure("null b", p7_bad_input, "two different arrays")
  call p7_solver_setup(solver, error)
  call expect_solution("after short arrays", 1)
  call p7_solver_set_csr(solver, rows, start(:rows + 1 - lack), column, values, error)
  call expect_failure("short row_start", p7_bad_input, "row_start has")
  call p7_solver_set_csr(solver, rows, start, column, values(:start(rows + 1) - 1 - lack), error)
  call expect_failure("short values", p7_bad_input, "values has")
  call p7_solver_set_csr_at(solver, rows, c_loc(start), c_null_ptr, c_loc(values), 4, error)
  call expect_failure("null column", p7_bad_input, "null array")
  call p7_solver_set_csr(solver, rows, start, column, values, error)

  call p7_solver_set_block_size(solver, 2, error)
  if (error == p7_ok) call p7_solver_set_coordinates(solver, 1, exact(1::2), error)
  if (error == p7_ok) call p7_solver_set_near_null(solver, 2, [b, exact], error)
  call expect_solution("nodes", 1)
  call p7_solver_set_block_size(solver, 7, error)
  call expect_failure("block size", p7_bad_input, "block size 7")

  call p7_solver_set_csr(solver, rows, start - 1_c_int32_t, column, values, error)
  call expect_failure("row_start", p7_bad_input, "it must rise from 1")
  call p7_solver_set_csr(solver, rows, start, column - 1_c_int32_t, values, error)
  call expect_failure("column 0", p7_bad_input, "row 1 of the matrix (counted from 1) has a column")
  call p7_solver_set_csr_at(solver, rows, c_loc(start), c_loc(column), c_loc(values), &
                            merge(2, 4, rank == ranks - 1), error)
  call expect_failure("width", p7_bad_input, "4 or 8 bytes")
  call p7_solver_set_csr(solver, rows, start, column, values, error)
  call p7_solver_set_csr(solver, rows - 1, start, column, values, error, reuse=.true.)
  call expect_failure("other rows", p7_bad_input, "rows")
  call check_grid()
  stale = solver
  call p7_solver_destroy(solver)
  call p7_solver_destroy(solver)

  call p7_settings_set(settings, "max-iters", "1", error)
  call p7_solver_create(solver, reversed%mpi_val, error, settings)
  stale_settings = settings
  call p7_settings_destroy(settings)
  call p7_solver_setup(stale, error)
  call expect("stale", error == p7_bad_input .and. index(p7_solver_message(stale), "destroyed") > 0)
  call p7_solver_destroy(stale)
  call p7_solver_create(stale, reversed%mpi_val, error, stale_settings)
  call expect("stale settings", error == p7_bad_input)
  call p7_settings_destroy(stale_settings)
  call p7_solver_create(stale, MPI_COMM_NULL%mpi_val, error)
  call expect("null communicator", error == p7_bad_input)
  call p7_solver_set_csr(solver, rows, start, column, values, error)
  x = 0
  call p7_solver_solve(solver, b, x, error)
  call expect_failure("limit", p7_not_converged, "iteration")
  call p7_solver_destroy(solver)

  print "(a, i0)", "checks passed: ", checks
  call MPI_Finalize()

contains

  ! -x'' = 1 between fixed ends. Of several ranks, the last holds no rows.
  subroutine assemble()
    integer :: holders, i, j, next
    holders = max(ranks - 1, 1)
    rows = merge(n/holders, 0, rank < holders)
    before = rank*(n/holders)
    allocate (start(rows + 1), column(3*rows + 1), values(3*rows + 1), x(rows))
    allocate (b(rows), source=1.0_c_double)
    column = 1
    values = 0
    exact = [(real(i*(n + 1 - i), c_double)/2, i=before + 1, before + rows)]
    next = 1
    do i = 1, rows
      start(i) = int(next, c_int32_t)
      do j = max(before + i - 1, 1), min(before + i + 1, n)
        column(next) = int(j, c_int32_t)
        values(next) = merge(2, -1, j == before + i)
        next = next + 1
      end do
    end do
    start(rows + 1) = int(next, c_int32_t)
  end subroutine

  ! Heat flows from the last fluid cell to a wall, so x is the distance of a centre from that wall.
  subroutine check_grid()
    type(p7_grid) :: line
    type(p7_box) :: box
    real(c_double), allocatable :: k(:), source(:), u(:)
    real(c_double) :: width(n)
    integer, allocatable :: cell(:)
    integer :: i
    line%cells(2) = n
    line%parts(2) = max(ranks - 1, 1)
    line%boundary = [p7_neumann, p7_faces(p7_wall, p7_neumann), p7_periodic]
    box = p7_solver_box(solver, line)
    width = [(real(i, c_double), i=1, n)]
    cell = [(int(box%first(2)) + i, i=0, int(box%size(2)) - 1)]
    k = merge(0, 1, cell == n)
    source = merge(1, 0, cell >= n - 1)
    u = source
    call p7_solver_set_grid(solver, line, error, k=k, shift=1 - k, width_y=width)
    if (error == p7_ok) call p7_solver_solve(solver, source, u, error)
    call expect("grid", error == p7_ok .and. all(abs(u - k*cell**2/2) < 1e-6_c_double))
    call p7_solver_set_grid(solver, line, error, width_y=width(2:))
    call expect_failure("short widths", p7_bad_input, "width_y has 119")
    call p7_solver_set_grid(solver, line, error, width_y=width - 1)
    call expect_failure("zero width", p7_bad_input, "width along y of cell 0")
    call p7_solver_set_grid(solver, line, error, shift=k - 1)
    call expect_failure("negative shift", p7_bad_input, "row 120 of the shift")
  end subroutine

  subroutine solve_with_assumed_size(rhs, solution)
    real(c_double), intent(in) :: rhs(*)
    real(c_double), intent(inout) :: solution(2, *)
    call p7_solver_solve(solver, rhs, solution, error)
  end subroutine

  subroutine expect(what, holds)
    character(*), intent(in) :: what
    logical, intent(in) :: holds
    if (holds) then
      checks = checks + 1
    else
      print "(4a)", "failed: ", what, ": ", p7_solver_message(solver)
    end if
  end subroutine

  subroutine expect_failure(what, status, words)
    character(*), intent(in) :: what, words
    integer, intent(in) :: status
    call expect(what, error == status .and. index(p7_solver_message(solver), words) > 0)
  end subroutine

  subroutine expect_solution(what, stiffness)
    character(*), intent(in) :: what
    integer, intent(in) :: stiffness
    x = 0
    if (error == p7_ok) call p7_solver_setup(solver, error)
    if (error == p7_ok) call p7_solver_solve(solver, b, x, error)
    call expect(what, error == p7_ok .and. all(abs(stiffness*x - exact) < 1e-6_c_double))
  end subroutine
end program
