C     Fixed form, in upper case.
      SUBROUTINE LEGACY
      USE BARRIER
      IMPLICIT NONE
      DOUBLE PRECISION, ALLOCATABLE :: RHO(:), TEMP(:), PRES(:)
      INTEGER IFIRST(4096), ILAST(4096), AT, STEP
      COMMON /BLK/ IFIRST, ILAST

C     name: rho; temp
      ALLOCATE (RHO(145*KD), TEMP(146*KD),
C     name: pres
     &          PRES(147*KD))
      CALL KEEP(RHO)
      CALL KEEP(TEMP)
      CALL KEEP(PRES)

      IFIRST = 1
      ILAST = 1
      CALL KEEP(IFIRST)
      AT = 1
C     static: /blk/ifirst
      DO STEP = 1, STEPS; AT = IFIRST(AT); END DO
C     static: /blk/ilast
      DO STEP = 1, STEPS; AT = ILAST(AT); END DO
      CALL KEEP(IFIRST(AT))
      END
