! Solves the 7-point Laplacian for a sine mode, whose solution is known, and checks the result.
!
!   mpif90 $(pkg-config --variable=fortran_module poisson7) laplace.f90 \
!          $(pkg-config --libs poisson7) -o laplace
!   mpirun -np 3 ./laplace
program laplace
  use, intrinsic :: iso_fortran_env, only: real64, error_unit
  use mpi
  use poisson7
  implicit none

  integer, parameter :: n = 24
  real(real64), parameter :: angle = acos(-1.0_real64)/(n + 1)
  integer, allocatable :: row_start(:), column(:)
  real(real64), allocatable :: values(:), b(:), x(:), exact(:)
  real(real64) :: largest_error
  integer :: rank, ranks, rows_before, rows, threading, error
  type(p7_settings) :: settings
  type(p7_solver) :: solver
  type(p7_summary) :: summary

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  rows_before = n**3*rank/ranks
  rows = n**3*(rank + 1)/ranks - rows_before
  call assemble()
  allocate (b(rows), source=6*(1 - cos(angle))*exact) ! the factor is the mode's eigenvalue
  allocate (x(rows), source=0.0_real64)

  call p7_settings_set(settings, "tol", "1e-10", error)
  if (error /= p7_ok) call fail(p7_settings_message(settings))
  call p7_solver_create(solver, MPI_COMM_WORLD, error, settings)
  call p7_settings_destroy(settings)
  if (error == p7_ok) call p7_solver_set_csr(solver, rows, row_start, column, values, error)
  if (error == p7_ok) call p7_solver_solve(solver, b, x, error)
  if (error /= p7_ok) call fail(p7_solver_message(solver))
  call p7_solver_query(solver, summary)
  call p7_solver_destroy(solver)

  call MPI_Allreduce(maxval(abs(x - exact)), largest_error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, &
                     MPI_COMM_WORLD, error)
  if (rank == 0) print "(i0, a, i0, a, es7.1, a, es7.1)", summary%unknowns, " unknowns, ", &
    summary%iterations, " iterations, residual ", summary%relative_residual, &
    ", largest error ", largest_error
  if (.not. largest_error < 1e-8_real64) call fail("the solution is wrong")
  call MPI_Finalize(error)

contains

  ! This rank's rows. Entries and columns count from 1, and columns are global.
  subroutine assemble()
    integer, parameter :: stride(3) = [1, n, n*n]
    integer :: i, row, next, axis, side, place(3)
    allocate (row_start(rows + 1), column(7*rows), values(7*rows), exact(rows))
    next = 1
    do i = 1, rows
      row = rows_before + i
      place = mod((row - 1)/stride, n) + 1
      exact(i) = product(sin(angle*place))
      row_start(i) = next
      column(next) = row
      values(next) = 6
      next = next + 1
      do axis = 1, 3
        do side = -1, 1, 2
          if (place(axis) + side < 1 .or. place(axis) + side > n) cycle
          column(next) = row + side*stride(axis)
          values(next) = -1
          next = next + 1
        end do
      end do
    end do
    row_start(rows + 1) = next
  end subroutine

  ! Every rank gets the same error, so all of them come here.
  subroutine fail(message)
    character(*), intent(in) :: message
    if (rank == 0) write (error_unit, "(a)") message
    call MPI_Finalize(error)
    stop 1
  end subroutine
end program
