//! Groups calls that a back end can do at once.

use super::call::Call;

/// Batches of like calls, to run in order. A call joins the first batch that comes after all it depends on.
/// The arrays' numbers are below `count`.
pub fn batches(calls: Vec<Call>, count: usize, may_join: bool) -> Vec<Vec<Call>> {
    let mut batches = Vec::<Vec<Call>>::new();
    // For each array, how many batches there are up to the last that writes it, and up to the last that uses it.
    let (mut written, mut used) = (vec![0_u32; count], vec![0_u32; count]);
    for call in calls {
        let after =
            call.reads().iter().map(|&id| written[id]).chain(call.writes().iter().map(|&id| used[id]));
        let mut free = after.max().unwrap_or(0) as usize..if may_join { batches.len() } else { 0 };
        let place = free.find(|&place| batches[place][0].is_like(&call)).unwrap_or_else(|| {
            batches.push(Vec::new());
            batches.len() - 1
        });
        call.arrays.iter().for_each(|&id| used[id] = used[id].max(place as u32 + 1));
        call.writes().iter().for_each(|&id| written[id] = place as u32 + 1);
        batches[place].push(call);
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::super::call::Operation;
    use super::*;

    #[test]
    fn a_call_passes_only_those_that_it_does_not_depend_on() {
        let average =
            |terms: [usize; 2], sum| Call::new(Operation::Average { weights: [0.5; 3] }, &terms, &[], &[sum]);
        let raise = |field| Call::new(Operation::Raise { floor: 0.0 }, &[], &[field], &[]);
        let calls =
            vec![average([0, 1], 2), raise(2), average([0, 1], 3), average([2, 1], 4), raise(0), raise(4)];
        let written = |batch: &Vec<Call>| Vec::from_iter(batch.iter().map(|call| call.writes()[0]));
        let order = Vec::from_iter(batches(calls, 5, true).iter().map(written));
        assert_eq!(order, [vec![2, 3], vec![2, 0], vec![4], vec![4]]);
    }
}
